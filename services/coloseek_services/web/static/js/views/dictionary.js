// The visual dictionary: each label with its typical pictures, as a place to start from.

import { button } from "../lib/controls.js";
import { openDialog, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count, share } from "../lib/words.js";
import { searchFor, view } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { call } from "../server/api.js";
import { THUMBNAIL, getImages, picture } from "../server/images.js";
import { emptyState, loadingView } from "./states.js";

const PREVIEWED = 24;

export const dictionaryView = (lifetime) => loadingView(lifetime, () => null, draw);

async function draw(abort) {
  const { entries } = await call("GetDictionary", {}, abort);
  if (!entries.length) {
    const detail =
      "Open a picture and give it a label, such as animal/cat. A few are enough: labels can spread to similar pictures.";
    return emptyState(
      "label",
      "No labels yet",
      detail,
      button("Go to the pictures", () => view.set("grid")),
    );
  }
  const images = await getImages(
    entries.flatMap((it) => it.typicalIds),
    abort,
  );
  const card = ({ label, images: total, typicalIds }) =>
    h(
      "section.entry-card",
      { "aria-label": label },
      h(
        "button.pile",
        { type: "button", onclick: () => searchFor(leaf("hasLabel", { name: label })) },
        h(
          "span.mosaic",
          typicalIds.filter((id) => images.has(id)).map((id) => picture(images.get(id), THUMBNAIL)),
        ),
        h("span.name", h("strong", label), " ", h("span.hint", count(total, "picture"))),
      ),
      h(
        "div.row",
        button(
          "More like these",
          () => searchFor(leaf("similar", { examples: typicalIds.map((imageId) => ({ imageId })) })),
          { look: "link" },
        ),
        button("Spread…", () => offerSpreading(label), { look: "link" }),
      ),
    );
  return [
    h("p.summary", h("strong", count(entries.length, "label")), h("span.hint", "Each with its most typical pictures.")),
    h("div.piles", entries.map(card)),
  ];
}

async function offerSpreading(label) {
  const spreading = { labels: [label] };
  const { suggestions } = await call("SuggestLabels", { spreading });
  if (!suggestions.length) return toast(`No other picture is likely enough to be ${label}. Label a few more.`);
  const images = await getImages(suggestions.slice(0, PREVIEWED).map((it) => it.imageId));
  const preview = ({ imageId, probability }) =>
    images.has(imageId) &&
    h(
      "div.tile",
      { title: imageId },
      picture(images.get(imageId), THUMBNAIL),
      h("span.tile-score", share(probability)),
    );
  const keep = async () => {
    const stored = (await call("SpreadLabels", { spreading })).suggestions;
    dialog.close();
    toast(`The label has spread to ${count(new Set(stored.map((it) => it.imageId)).size, "picture")}.`);
  };
  const dialog = openDialog(
    `Spread “${label}”`,
    h(
      "p.hint",
      `${count(suggestions.length, "more picture")} may deserve it. Each gets the label with its probability.`,
    ),
    h("div.suggestions", suggestions.slice(0, PREVIEWED).map(preview)),
    h(
      "div.row.end",
      button("Cancel", () => dialog.close()),
      button("Spread the label", keep, { look: "primary" }),
    ),
  );
}
