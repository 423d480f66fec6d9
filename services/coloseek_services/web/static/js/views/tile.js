// One picture in the grid.

import { iconButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { score } from "../lib/words.js";
import { judge } from "../search/feedback.js";
import { searchFor } from "../search/state.js";
import { leaf, traitsOf } from "../search/tree.js";
import { THUMBNAIL, picture } from "../server/images.js";
import { viewResult } from "../viewer/viewer.js";
import { hitBoxes, isFound, judgeButtons, thingIn } from "./marks.js";

const LEAVES_SHOWN = 4;

export function tile(item, leaves) {
  const { image, hit } = item;
  const thing = thingIn(item, leaves);
  // The thing that was found becomes the next example; any other picture does so as a whole.
  const searchWith = () =>
    searchFor(leaf(thing?.kind ?? "similar", { examples: [{ imageId: image.id, box: thing?.box }] }));
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.toLowerCase() === "s") searchWith();
    if (hit && /^[1-5]$/.test(event.key)) judge(image.id, Number(event.key) - 3, { found: thing?.box });
  };
  const isExample = leaves.some(({ node }) => node.body?.examples?.some((it) => it.imageId === image.id));
  const open = { type: "button", "aria-label": image.id, title: image.id, onclick: () => viewResult(item) };
  return h(
    "div.tile",
    { onkeydown },
    h("button.tile-open", open, picture(image, THUMBNAIL), hit && hitBoxes(item, leaves)),
    hit && scores(hit, leaves),
    iconButton("search", "Search with this", searchWith, { class: "tile-search" }),
    h("span.tile-name", isExample && h("strong", "Your example · "), image.id.split("/").at(-1) || image.id),
    hit && judgeButtons(image.id, { found: thing?.box }),
  );
}

/** With several leaves, each one's letter says whether it is as wanted. */
function scores(hit, leaves) {
  const letter = ({ node, at, letter, hue, negated }) => {
    const isAsWanted = traitsOf(node).ranks || isFound(hit.leaves[at] ?? {}) !== negated;
    return h("span.letter", { class: !isAsWanted && "missed", style: { "--hue": hue } }, letter);
  };
  return h(
    "span.tile-score",
    score(hit.score),
    hit.mirrored && " ⇄",
    leaves.length > 1 && leaves.slice(0, LEAVES_SHOWN).map(letter),
  );
}
