// What is drawn on a hit: its boxes, and the buttons that judge it.

import { iconButton } from "../lib/controls.js";
import { h, svg } from "../lib/dom.js";
import { LEVELS, judge, levelOf } from "../search/feedback.js";
import { hasPlace, traitsOf } from "../search/tree.js";
import { wholeBox } from "../viewer/geometry.js";

const FOUND = 0.5;
const HINTED = 0.1; // below this, a box is noise

export const isFound = (match) => match.score >= FOUND;
const isPart = (box, image) =>
  Boolean(box) && box.width > 0 && box.width * box.height < 0.97 * image.width * image.height;

/** The wanted `like` or `pattern` that scores best in a hit, as {kind, box}. */
export function thingIn({ image, hit }, leaves) {
  const things = leaves.filter(
    ({ node, negated, at }) => !negated && traitsOf(node).role === "thing" && hit?.leaves[at]?.box?.width,
  );
  const [best] = things.sort((a, b) => hit.leaves[b.at].score - hit.leaves[a.at].score);
  return best && { kind: best.node.kind, box: wholeBox(hit.leaves[best.at].box, image) };
}

/** The box of each wanted leaf that is found, or else of the best one, dashed. Things go before colors. */
export function hitBoxes({ image, hit }, leaves) {
  const placed = leaves.filter((it) => !it.negated && hasPlace(it.node));
  const things = placed.filter((it) => !traitsOf(it.node).about_color);
  const matches = (things.length ? things : placed).map(({ at, hue }) => ({ ...hit.leaves[at], hue }));
  const drawn = matches.some(isFound) ? matches.filter(isFound) : matches.sort((a, b) => b.score - a.score).slice(0, 1);
  const outline = (match) => {
    const attributes = {
      ...match.box,
      rx: image.width / 150,
      class: !isFound(match) && "unsure",
      style: { "--hue": match.hue },
    };
    return [svg("rect.halo", attributes), svg("rect.outline", attributes)];
  };
  const viewBox = `0 0 ${image.width} ${image.height}`;
  return svg(
    "svg.boxes",
    { viewBox, "aria-hidden": true },
    drawn.filter((it) => it.score >= HINTED && isPart(it.box, image)).map(outline),
  );
}

/** Pressing the button that is down takes the judgement back. */
export function judgeButtons(imageId, place) {
  const { box } = place;
  const buttons = LEVELS.map(({ level, symbol, words }) =>
    iconButton(symbol, words, () => judge(imageId, levelOf(imageId, box) === level ? 0 : level, place), {
      "data-level": level,
    }),
  );
  const element = h("div.judge", { role: "group", "aria-label": "How well does it fit?" }, buttons);
  element.showLevel = () =>
    buttons.forEach((it) => (it.ariaPressed = Number(it.dataset.level) === levelOf(imageId, box)));
  element.showLevel();
  return element;
}
