// All that shapes the results and has no card. Each is named here, and can be removed.

import { iconButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { currentFeedback } from "../search/feedback.js";
import { change, isTargetSearch, noFeedback, search, view } from "../search/state.js";

export function influences() {
  const strip = h("div.row.tight.influences", { role: "group", "aria-label": "What else shapes the results" });
  const chip = (words, remove) =>
    h(
      "span.label-chip",
      words,
      iconButton("close", `Remove: ${words}`, () => change(remove)),
    );
  const without = (name) => (it) => Object.assign(it.feedback, { [name]: [], finish: false });
  const draw = () => {
    const { zoom, expand, feedback } = search.value;
    const { judgements, pairs } = feedback;
    const unmark = (it) => without("judgements")(Object.assign(it, { marks: [] }));
    const chips = [
      isTargetSearch()
        ? chip("The picture that you remember", (it) => Object.assign(it, noFeedback()))
        : judgements.length > 0 && chip(count(judgements.length, "mark"), unmark),
      pairs.length > 0 && chip(`${count(pairs.length, "pair")} from the map`, without("pairs")),
      expand &&
        !currentFeedback() &&
        view.value === "grid" &&
        chip("Looking further, from the sure hits", (it) => (it.expand = false)),
      zoom.length > 0 && view.value !== "overview" && chip("One group of the overview", (it) => (it.zoom = [])),
    ];
    fill(strip, ["grid", "overview", "map"].includes(view.value) && chips);
  };
  view.watch(draw);
  search.follow(draw);
  return strip;
}
