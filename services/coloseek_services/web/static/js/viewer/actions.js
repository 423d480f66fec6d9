// Turning the picture in the viewer, or its boxes, into a search or a part of one.

import { button, choice } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { change, currentQuery, join, search, searchFor, view } from "../search/state.js";
import { group, leaf, leavesOf } from "../search/tree.js";

const KINDS = { like: "Thing", pattern: "Pattern", similar: "Look" };
const MEANINGS = {
  like: "The same thing, at any size and angle.",
  pattern: "Square windows with a similar layout of colors.",
  similar: "Pictures with similar colors and textures.",
};
const NEEDED = new Map([
  [true, "All in one picture"],
  [false, "Any of them"],
]);

/** `boxes` and `tool` are signals. With `editing`, the boxes replace an example of the query. */
export function searchActions({ source, boxes, tool, editing, close }) {
  const element = h("section.search-actions");
  let chosen = null;
  const kind = () => chosen ?? (boxes.value.length ? "like" : "similar");
  const examples = () => (boxes.value.length ? boxes.value.map((box) => ({ ...source, box })) : [{ ...source }]);
  let isEach = true;
  const canBeEach = () => kind() === "like" && boxes.value.length > 1;
  const node = () =>
    canBeEach() && isEach
      ? group(
          "allOf",
          examples().map((it) => leaf("like", { examples: [it] })),
        )
      : leaf(kind(), { examples: examples() });
  const closing = (act) => () => {
    close();
    act();
  };
  const update = ({ examples: all, at }) =>
    change(() => all.splice(at, 1, ...examples().map((it) => ({ ...all[at], box: undefined, ...it }))));
  const go = closing(() => (editing ? update(editing) : searchFor(node())));

  const joining = () => {
    const chip = (words, act) => button(words, closing(act), { look: "chip" });
    const addTo = (list) => {
      change(() => list().push(...examples()));
      view.set("grid");
    };
    const extend = ({ node: { kind, body }, letter }) => [
      chip(`Example of ${letter}`, () => addTo(() => body.examples)),
      kind === "similar" && chip(`Unlike ${letter}`, () => addTo(() => (body.unlike ??= []))),
    ];
    return [
      h("h3", "Or add it to your search"),
      h(
        "div.row.tight",
        chip("AND", () => join(node(), "allOf")),
        chip("OR", () => join(node(), "anyOf")),
        chip("AND NOT", () => join({ ...node(), negated: true }, "allOf")),
        leavesOf(search.value.root)
          .filter((it) => it.node.kind in KINDS)
          .map(extend),
      ),
    ];
  };
  const draw = () => {
    const drawn = boxes.value.length;
    const first = tool.value === "free" ? "Drag a box around something." : "Press on the picture to place a window.";
    const words = editing
      ? "Update the example"
      : kind() === "similar"
        ? "Find similar pictures"
        : canBeEach()
          ? "Find these things"
          : `Find this ${KINDS[kind()].toLowerCase()}`;
    fill(
      element,
      h("p.lead", drawn ? "Search now, or draw more boxes." : first),
      button(words, go, { symbol: "search", look: drawn || editing ? "primary wide" : "wide" }),
      !editing && [
        choice("Match", KINDS, kind(), (it) => draw((chosen = it))),
        h("p.hint", MEANINGS[kind()]),
        canBeEach() && choice("How many of them", NEEDED, isEach, (it) => draw((isEach = it))),
        currentQuery() && joining(),
      ],
    );
  };
  tool.watch((now) => {
    if (now !== "free") chosen = "pattern";
    draw();
  });
  boxes.follow(draw);
  return { element, search: go };
}
