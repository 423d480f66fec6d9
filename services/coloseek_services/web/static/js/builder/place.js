// In which part of a picture a color or a thing must lie.

import { select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { change } from "../search/state.js";

// x, y, width and height, in fractions of the picture.
const PARTS = [
  ["", "Anywhere"],
  ["0,0,1,0.5", "In the top half"],
  ["0,0.5,1,0.5", "In the bottom half"],
  ["0,0,0.5,1", "In the left half"],
  ["0.5,0,0.5,1", "In the right half"],
  ["0.25,0.25,0.5,0.5", "In the center"],
  ["0,0,0.5,0.5", "At the top left"],
  ["0.5,0,0.5,0.5", "At the top right"],
  ["0,0.5,0.5,0.5", "At the bottom left"],
  ["0.5,0.5,0.5,0.5", "At the bottom right"],
];

export function partPicker(node) {
  const { part } = node;
  const chosen = part ? [part.x, part.y, part.width, part.height].join() : "";
  const options = new Map(PARTS);
  if (!options.has(chosen)) options.set(chosen, "In the part that the text gives");
  const choose = (value) => {
    const [x, y, width, height] = value.split(",").map(Number);
    change(() => (node.part = value ? { x, y, width, height } : undefined));
  };
  return h("label.setting", h("span.caption", "Where"), select("Where", options, chosen, choose));
}
