// What kind of search this is, which decides how feedback is learned from.

import { select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { setGoal } from "../search/feedback.js";
import { search } from "../search/state.js";

export const GOALS = {
  GOAL_OBJECT: "A certain thing",
  GOAL_CATEGORY: "A kind of picture",
  GOAL_TARGET: "One picture that I remember",
  GOAL_ASSOCIATIVE: "Nothing fixed, just exploring",
};

export function goalPicker() {
  const options = { "": "Whatever suits the query", ...GOALS };
  return h(
    "section",
    h("h3", "Looking for"),
    select("Looking for", options, search.value.feedback.goal ?? "", setGoal),
  );
}
