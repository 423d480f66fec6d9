// The keys that work anywhere, and the list of all of them.

import { openDialog } from "./lib/dialogs.js";
import { h, isTyping } from "./lib/dom.js";
import { hasNewMarks, refine } from "./search/feedback.js";
import { redo, undo } from "./search/state.js";

const KEYS = [
  [
    "Anywhere",
    { "/": "Type a query", "Ctrl Z": "Undo", "Ctrl Shift Z": "Redo", R: "Refine the results", "?": "This list" },
  ],
  [
    "In the grid",
    { "← ↑ ↓ →": "Move", Enter: "Open", S: "Search with this picture", "1 2 3 4 5": "Judge, from wrong to right" },
  ],
  [
    "In a picture",
    {
      "← →": "Previous or next picture",
      B: "Add a box",
      "+ − 0": "Zoom in, out, or to fit",
      Enter: "Search",
      Esc: "Close",
    },
  ],
  ["On a box", { "← ↑ ↓ →": "Move; with Shift, resize", Delete: "Remove" }],
  [
    "On the map",
    { T: "On two pictures in turn: they belong together", A: "Likewise: they belong apart", Esc: "Cancel a drag" },
  ],
];

export function showKeys() {
  const rows = (keys) =>
    Object.entries(keys).map(([key, effect]) => [
      h(
        "dt",
        key.split(" ").map((it) => h("kbd", it)),
      ),
      h("dd", effect),
    ]);
  openDialog(
    "Keys",
    KEYS.map(([place, keys]) => h("section", h("h3", place), h("dl.keys", rows(keys)))),
  );
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    if (isTyping(event) || event.altKey || document.querySelector("dialog[open]")) return;
    const key = (event.ctrlKey || event.metaKey ? "Ctrl " : "") + event.key.toLowerCase();
    const action = {
      "/": () => document.querySelector(".query-text textarea").focus(),
      "?": showKeys,
      r: () => hasNewMarks() && refine(),
      "Ctrl z": event.shiftKey ? redo : undo,
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
