// What is known about a picture. Its colors, labels and metadata each start a search.

import { swatch } from "../builder/swatches.js";
import { write } from "../collection/status.js";
import { button } from "../lib/controls.js";
import { confirmed } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { share } from "../lib/words.js";
import { literal, setChosen } from "../search/conditions.js";
import { change, search, searchFor } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { withBytes } from "../search/uploads.js";
import { call } from "../server/api.js";
import { labelSection } from "./labels.js";

/** `image` is absent for an upload. */
export function facts(image, source, { boxes, names, close, lifetime }) {
  const start = (kind, body) => {
    close();
    searchFor(leaf(kind, body));
  };
  return [colors(source, start, lifetime), image && [labelSection(image, boxes, names, start), metadata(image, close)]];
}

function colors(source, start, lifetime) {
  const bar = h("div.palette-bar");
  const heading = h("div.row", h("h3.grow", "Colors"));
  const rounded = (value) => Math.max(0.01, Math.round(100 * value) / 100);
  const load = async () => {
    const { swatches } = await call("GetPalette", { image: await withBytes(source) }, lifetime);
    const part = ({ color, name, share: amount }) => {
      const element = swatch(color, `${name}, ${share(amount)}`, () =>
        start("hasColor", { name: color, minShare: rounded(amount / 2) }),
      );
      element.style.flex = amount;
      return element;
    };
    const all = swatches.map((it) => ({ color: it.color, share: rounded(it.share) }));
    fill(bar, swatches.map(part));
    heading.append(button("Search by this palette", () => start("palette", { swatches: all }), { look: "link" }));
  };
  load();
  return h("section", heading, bar);
}

/** Asks first, and returns whether the picture was deleted. */
export async function deleted({ id }) {
  const explanation = `${id} leaves the collection, with its labels and metadata.`;
  if (!(await confirmed("Delete this picture?", explanation, "Delete", "danger"))) return false;
  // A group of the overview is known by one of its pictures.
  const lost = search.value.zoom.findIndex((it) => it.closest === id);
  if (lost >= 0) change((it) => it.zoom.splice(lost));
  await write("DeleteImages", { ids: [id] });
  return true;
}

function metadata(image, close) {
  const filtering = (key) => (value) => {
    const isTime = "time" in value;
    const filter = async () => {
      await setChosen(key, () => [isTime ? value.time.slice(0, 10) : literal(value)]);
      close();
    };
    const words = isTime ? value.time.slice(0, 19).replace("T", " ") : (value.text ?? literal(value));
    return button(words, filter, {
      look: "link",
      title: `Only pictures ${isTime ? "of this day" : "with this value"}`,
    });
  };
  const remove = async () => (await deleted(image)) && close();
  const rows = Object.entries(image.metadata)
    .filter(([, value]) => value.text !== "")
    .sort()
    .map(([key, it]) => [
      h("dt", key),
      h("dd", (it.texts?.values.map((text) => ({ text })) ?? [it]).map(filtering(key))),
    ]);
  return h(
    "section",
    h("h3", "Details"),
    h("dl.details", h("dt", "size"), h("dd", `${image.width} × ${image.height}`), rows),
    h("div.needs-write", button("Delete from the collection", remove, { symbol: "trash", look: "quiet" })),
  );
}
