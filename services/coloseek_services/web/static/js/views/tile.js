// One picture in the grid.

import { iconButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { score } from "../lib/words.js";
import { hueOf } from "../search/describing.js";
import { judge } from "../search/feedback.js";
import { searchFor } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { THUMBNAIL, picture } from "../server/images.js";
import { wholeBox } from "../viewer/geometry.js";
import { viewResult } from "../viewer/viewer.js";
import { hitBoxes, isFound, isPart, judgeButtons } from "./marks.js";

const LEAVES_SHOWN = 4;

export function tile(item, leaves) {
  const { image, hit } = item;
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.toLowerCase() === "s") searchWith(item, leaves);
    if (hit && /^[1-5]$/.test(event.key)) judge(image.id, Number(event.key) - 3);
  };
  const open = { type: "button", "aria-label": image.id, onclick: () => viewResult(item) };
  return h(
    "div.tile",
    { onkeydown },
    h("button.tile-open", open, picture(image, THUMBNAIL), hit && hitBoxes(item, leaves)),
    hit && scores(hit, leaves),
    iconButton("search", "Search with this", () => searchWith(item, leaves), { class: "tile-search" }),
    hit ? judgeButtons(image.id) : h("span.tile-name", image.id),
  );
}

/** With several leaves, each one's letter says whether it is as wanted. */
function scores(hit, leaves) {
  const letter = ({ at, letter, negated }) => {
    const isAsWanted = isFound(hit.leaves[at] ?? {}) !== negated;
    return h("span.letter", { class: !isAsWanted && "missed", style: { "--hue": hueOf(at) } }, letter);
  };
  return h("span.tile-score", score(hit.score), hit.mirrored && " ⇄", leaves.length > 1 && leaves.slice(0, LEAVES_SHOWN).map(letter));
}

/** What was found in a hit becomes the next example; any other picture does so as a whole. */
function searchWith({ image, hit }, leaves) {
  const found = hit && leaves.find(({ at, negated }) => !negated && JSON.stringify(hit.leaves[at]?.box) === JSON.stringify(hit.box));
  const kind = found?.node.kind;
  const isThing = (kind === "like" || kind === "pattern") && isPart(hit.box, image);
  const example = { imageId: image.id, box: isThing ? wholeBox(hit.box, image) : undefined };
  searchFor(leaf(isThing ? kind : "similar", { examples: [example] }));
}
