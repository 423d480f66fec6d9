// What a view shows while it has nothing else to show.

import { edition } from "../collection/status.js";
import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { newest } from "../lib/tasks.js";
import { sentence } from "../lib/words.js";
import { canUndo, search, undo } from "../search/state.js";

const PLACEHOLDERS = 12;

export function emptyState(symbol, title, detail, ...actions) {
  return h("div.empty", icon(symbol), h("h2", title), h("p", detail), h("div.row", actions));
}

export function errorState(error, retry) {
  const isOwnFault = ["INVALID_INPUT", "LIMIT_EXCEEDED", "UNREADABLE_IMAGE", "NOT_FOUND"].includes(error.reason);
  const action = isOwnFault
    ? canUndo() && button("Undo the last step", undo, { symbol: "undo" })
    : button("Try again", () => retry());
  const state = emptyState(
    "warning",
    isOwnFault ? "This cannot be searched for" : "That did not work",
    sentence(error.message),
    action,
  );
  state.role = "alert";
  return state;
}

export const skeleton = () =>
  h(
    "div.skeleton",
    { role: "status", "aria-label": "Loading" },
    Array.from({ length: PLACEHOLDERS }, () => h("div")),
  );

/**
 * A view of what `draw` fetches. It is drawn again when `question()` or the collection changes, and dimmed meanwhile.
 * `draw` gets an AbortSignal, and a function that redraws.
 */
export function loadingView(lifetime, question, draw) {
  const element = h("div.dims", skeleton());
  const show = (content) => {
    element.ariaBusy = false;
    fill(element, content);
    follow();
  };
  const redraw = newest(
    async (superseded) => {
      const abort = AbortSignal.any([superseded, lifetime]);
      element.ariaBusy = true;
      const content = await draw(abort, redraw);
      if (!abort.aborted) show(content);
    },
    (error) => lifetime.aborted || show(errorState(error, redraw)),
  );
  let [asked, drawn] = [null, null];
  const follow = () => {
    const now = JSON.stringify([question()]);
    // A collection that keeps changing does not interrupt a drawing.
    if (now === asked && (drawn === edition.value || element.ariaBusy === "true")) return;
    [asked, drawn] = [now, edition.value];
    redraw();
  };
  edition.watch(follow, lifetime);
  search.follow(follow, lifetime);
  return element;
}
