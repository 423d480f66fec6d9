// The parts of a query in plain words.

import { share } from "../lib/words.js";
import { RELATIONS, traitsOf } from "./tree.js";

export const isAboutColor = (node) => node.children?.some(isAboutColor) ?? traitsOf(node).about_color;

export function describe(node) {
  const what = node.children ? node.children.map(describe).join(` ${RELATIONS[node.mode]} `) : describeLeaf(node);
  return what + (node.part ? ", in the given part" : "");
}

function describeLeaf({ kind, body }) {
  const [first, ...others] = body.examples ?? [];
  const sources = first && (first.file ?? first.imageId) + (others.length ? ` and ${others.length} more` : "");
  switch (kind) {
    case "like":
      return `the thing in ${sources}`;
    case "pattern":
      return `the pattern in ${sources}`;
    case "similar":
      return `the look of ${sources}`;
    case "hasColor": {
      const bounds = [
        body.minShare && `at least ${share(body.minShare)}`,
        body.maxShare < 1 && `at most ${share(body.maxShare)}`,
      ];
      return [body.name ?? "a range of colors", ...bounds.filter(Boolean)].join(", ");
    }
    case "palette":
      return `the colors ${body.swatches.map((it) => it.color).join(", ")}`;
    case "hasLabel":
      return `the label ${body.name}`;
    default:
      return `the ${traitsOf({ kind }).title.toLowerCase()}`;
  }
}
