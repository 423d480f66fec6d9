// Spreading a label to the pictures that probably deserve it, and taking that back.

import { write } from "../collection/status.js";
import { button } from "../lib/controls.js";
import { openDialog, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count, share } from "../lib/words.js";
import { fetchAll } from "../search/results.js";
import { call, collectionName } from "../server/api.js";
import { THUMBNAIL, getImages, picture } from "../server/images.js";

const BATCH = 1000;
const SLIGHT = 1e-6;

/** A label that is given with no probability says that the picture is not that, so no spread brings it back. */
export const refusal = (name) => ({ name, probability: 0 });

export async function offerSpreading(name) {
  const { suggestions } = await call("SuggestLabels", { spreading: { labels: [name] } });
  const images = await getImages(suggestions.map((it) => it.imageId));
  const fresh = suggestions.filter((it) => images.get(it.imageId)?.labels.every((label) => label.name !== name));
  if (!fresh.length) return toast(`No other picture is likely enough to be ${name}. Label a few more.`);
  const leftOut = new Set();
  const status = h("span.hint.grow", { role: "status" });
  const tally = () => (status.textContent = `${count(fresh.length - leftOut.size, "picture")} will get it.`);
  const preview = ({ imageId, probability }) => {
    const onchange = () => tally(leftOut.delete(imageId) || leftOut.add(imageId));
    return h(
      "label.tile",
      { title: imageId },
      picture(images.get(imageId), THUMBNAIL, "lazy"),
      h("span.tile-score", share(probability)),
      h("input", { type: "checkbox", checked: true, "aria-label": imageId, onchange }),
    );
  };
  const keep = async () => {
    const labelFor = ({ imageId, probability }) =>
      leftOut.has(imageId) ? refusal(name) : { name, probability, spread: true };
    const given = fresh.map((it) => [it.imageId, labelFor(it)]);
    await apply(given, ["setLabels", "dropLabels"], () => {
      dialog.close();
      return `The label has spread to ${count(fresh.length - leftOut.size, "picture")}.`;
    });
  };
  tally();
  const dialog = openDialog(
    `Spread “${name}”`,
    h("p.hint", "Each gets the label with its probability. Untick the wrong ones, and they are not suggested again."),
    h("div.suggestions", fresh.map(preview)),
    h(
      "div.row",
      status,
      button("Cancel", () => dialog.close()),
      button("Spread the label", keep, { look: "primary" }),
    ),
  );
}

export async function unspread(name) {
  const { items } = await fetchAll({ query: { hasLabel: { name } }, ranked: true, zoom: [] }, { minScore: SLIGHT });
  const isSpread = (label) => label.spread && `${label.name}/`.startsWith(`${name}/`);
  const spread = items.flatMap(({ image }) => image.labels.filter(isSpread).map((label) => [image.id, label]));
  const pictures = count(new Set(spread.map(([id]) => id)).size, "picture");
  await apply(spread, ["dropLabels", "setLabels"], () => `The label is taken from ${pictures}.`);
}

/** `labels` pairs ids with labels. The first field of an update changes them, and the second undoes that. */
async function apply(labels, [doing, undoing], report) {
  const collection = collectionName.value;
  const update = async (field) => {
    for (let start = 0; start < labels.length; start += BATCH) {
      const updates = labels.slice(start, start + BATCH).map(([id, label]) => ({ id, [field]: [label] }));
      const { results } = await write("UpdateImages", { collection, updates });
      const failed = results.find((it) => it.failure && it.failure.reason !== "NOT_FOUND");
      if (failed) throw new Error(`${failed.id}: ${failed.failure.message}`);
    }
  };
  await update(doing);
  toast(report(), { undo: () => update(undoing) });
}
