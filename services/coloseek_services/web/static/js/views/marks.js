// What is drawn on a hit: its boxes, and the buttons that judge it.

import { iconButton } from "../lib/controls.js";
import { h, svg } from "../lib/dom.js";
import { hueOf } from "../search/describing.js";
import { LEVELS, judge, levelOf } from "../search/feedback.js";

const FOUND = 0.5;

export const isFound = (match) => match.score >= FOUND;
export const isPart = (box, image) => Boolean(box) && box.width > 0 && box.width * box.height < 0.97 * image.width * image.height;

/** The box of each wanted leaf that is found, or else the hit's own, dashed. */
export function hitBoxes({ image, hit }, leaves) {
  const matches = leaves.filter((it) => !it.negated).map(({ at }) => ({ ...hit.leaves[at], at }));
  const found = matches.filter(isFound);
  const drawn = found.length ? found : [{ ...hit, at: matches.find((it) => it.score === hit.score)?.at ?? 0 }];
  const outline = (match) => {
    const attributes = { ...match.box, rx: image.width / 150, class: !isFound(match) && "unsure", style: { "--hue": hueOf(match.at) } };
    return [svg("rect.halo", attributes), svg("rect.outline", attributes)];
  };
  const viewBox = `0 0 ${image.width} ${image.height}`;
  return svg("svg.boxes", { viewBox, "aria-hidden": true }, drawn.filter((it) => isPart(it.box, image)).map(outline));
}

/** Pressing the button that is down takes the judgement back. */
export function judgeButtons(imageId, box) {
  const buttons = LEVELS.map(({ level, symbol, words }) =>
    iconButton(symbol, words, () => judge(imageId, levelOf(imageId, box) === level ? 0 : level, box), { "data-level": level }),
  );
  const element = h("div.judge", { role: "group", "aria-label": "How well does it fit?" }, buttons);
  element.showLevel = () => buttons.forEach((it) => (it.ariaPressed = Number(it.dataset.level) === levelOf(imageId, box)));
  element.showLevel();
  return element;
}
