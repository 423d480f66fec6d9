// What a newcomer sees above the pictures, until there is a search.

import { starters } from "../builder/starters.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { setGoal } from "../search/feedback.js";
import { isBlank, search } from "../search/state.js";

export function welcome(lifetime) {
  const remembered = button("One that I remember", () => setGoal("GOAL_TARGET"), { symbol: "target", look: "chip" });
  const element = h(
    "section.welcome",
    h("h1", "Pick a picture, and point at something in it."),
    h("div.row.tight", h("span.hint", "Or start from"), starters(), remembered),
  );
  search.follow(() => (element.hidden = !isBlank() || search.value.zoom.length > 0), lifetime);
  return element;
}
