// The visual dictionary: each label with its typical pictures, as a place to start from.

import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/words.js";
import { searchFor, view } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { call } from "../server/api.js";
import { THUMBNAIL, getImages, picture } from "../server/images.js";
import { offerSpreading, unspread } from "./spreading.js";
import { emptyState, loadingView } from "./states.js";

export const dictionaryView = (lifetime) => loadingView(lifetime, () => null, draw);

async function draw(abort) {
  const [{ entries }, { labels }] = await Promise.all(["GetDictionary", "ListLabels"].map((it) => call(it, {}, abort)));
  const spread = new Map(labels.map((it) => [it.name, Number(it.spread)]));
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
  const card = ({ label, images: given, typicalIds }, guessed) =>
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
        h(
          "span.name",
          h("strong", label),
          " ",
          h("span.hint", count(Number(given) + guessed, "picture"), guessed > 0 && `, ${number(guessed)} by spreading`),
        ),
      ),
      h(
        "div.row",
        button(
          "More like these",
          () => searchFor(leaf("similar", { examples: typicalIds.map((imageId) => ({ imageId })) })),
          { look: "link" },
        ),
        button("Spread…", () => offerSpreading(label), { look: "link needs-write" }),
        guessed > 0 && button("Take the spread back", () => unspread(label), { look: "link needs-write" }),
      ),
    );
  return [
    h("p.summary", h("strong", count(entries.length, "label")), h("span.hint", "Each with its most typical pictures.")),
    h(
      "div.piles",
      entries.map((it) => card(it, spread.get(it.label) ?? 0)),
    ),
  ];
}
