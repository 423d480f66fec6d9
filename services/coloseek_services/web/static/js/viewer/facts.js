// What is known about a picture. Its colors, labels and metadata each start a search.

import { addCondition } from "../builder/filter.js";
import { swatch } from "../builder/swatches.js";
import { refreshStatus } from "../collection/status.js";
import { button, field, form, iconButton, submit } from "../lib/controls.js";
import { confirmed } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { share } from "../lib/words.js";
import { withdraw } from "../search/results.js";
import { searchFor } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { withBytes } from "../search/uploads.js";
import { call } from "../server/api.js";
import { getImage, plainValues } from "../server/images.js";

/** `image` is absent for an upload. */
export function facts(image, source, { boxes, close, lifetime }) {
  const start = (kind, body) => {
    close();
    searchFor(leaf(kind, body));
  };
  return [colors(source, start, lifetime), image && [labels(image, boxes, start), metadata(image, close)]];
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

function labels(image, boxes, start) {
  const list = h("div.row.tight");
  const name = field("Add a label, such as animal/cat", { required: true, class: "grow" });
  const update = async (edit) => {
    const [{ failure }] = (await call("UpdateImages", { updates: [{ id: image.id, ...edit }] })).results;
    if (failure) throw new Error(failure.message);
    image.labels = (await getImage(image.id)).labels;
    draw();
  };
  // Removing a name takes it from every box, with all the labels below it. So the others are given again.
  const remove = (label) =>
    update({ removeLabels: [label.name], setLabels: image.labels.filter((it) => it !== label) });
  const chip = (label) => {
    const notes = [
      label.box && "in a box",
      label.spread && "spread",
      label.probability < 1 && share(label.probability),
    ];
    return h(
      "span.label-chip",
      button(label.name, () => start("hasLabel", { name: label.name }), { look: "link" }),
      h("span.hint", notes.filter(Boolean).join(", ")),
      iconButton("close", `Remove the label ${label.name}`, () => remove(label)),
    );
  };
  const draw = () => fill(list, image.labels.map(chip));
  const add = async () => {
    await update({
      setLabels: (boxes.value.length ? boxes.value : [undefined]).map((box) => ({ name: name.value, box })),
    });
    name.value = "";
  };
  draw();
  return h("section", h("h3", "Labels"), list, form(add, name, submit("Add")));
}

function metadata(image, close) {
  const filtering =
    (key) =>
    ({ kind, text }) => {
      const filter = () => {
        close();
        addCondition(key, "=", text, kind);
      };
      return button(text, filter, { look: "link", title: "Only pictures with this value" });
    };
  const remove = async () => {
    if (
      !(await confirmed(
        "Delete this picture?",
        `${image.id} leaves the collection, with its labels and metadata.`,
        "Delete",
      ))
    )
      return;
    await call("DeleteImages", { ids: [image.id] });
    close();
    withdraw(image.id);
    await refreshStatus();
  };
  const rows = Object.keys(image.metadata)
    .sort()
    .map((key) => [h("dt", key), h("dd", plainValues(image.metadata[key]).map(filtering(key)))]);
  return h(
    "section",
    h("h3", "Details"),
    h("dl.details", h("dt", "size"), h("dd", `${image.width} × ${image.height}`), rows),
    h("div", button("Delete from the collection", remove, { symbol: "trash", look: "quiet" })),
  );
}
