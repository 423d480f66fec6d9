// The side panel in which a query is built.

import { button, iconButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { canRedo, canUndo, clear, isBlank, isTargetSearch, redo, search, undo } from "../search/state.js";
import { unitsOf } from "../search/tree.js";
import { filterCard } from "./filter.js";
import { goalPicker } from "./goal.js";
import { nodeCard } from "./nodes.js";
import { starters } from "./starters.js";

export function builderPanel() {
  const history = h("div.row.tight");
  const body = h("div.panel-body");
  const fold = iconButton("next", "Show or hide the query", () => setFolded(!body.classList.contains("folded")), {
    class: "fold",
  });
  const panel = h(
    "aside.panel",
    { "aria-label": "Query builder", tabindex: -1, hidden: true },
    h("header", fold, h("h2.grow", "Your search"), history),
    body,
  );
  const setFolded = (folded) => {
    body.classList.toggle("folded", folded);
    fold.ariaExpanded = !folded;
  };

  const filter = filterCard();
  let drawing = new AbortController();
  search.follow(({ root, where }, { gesture }) => {
    // On a phone the panel lies above the results. It starts folded unless there is something to fill in.
    if (panel.hidden) setFolded(isTargetSearch() || Boolean(root.children[0]?.body?.examples));
    panel.hidden = isBlank();
    fill(
      history,
      iconButton("undo", "Undo", undo, { disabled: !canUndo() }),
      iconButton("redo", "Redo", redo, { disabled: !canRedo() }),
      button("Clear", clear, { look: "quiet" }),
    );
    if (gesture && body.contains(filter) === (where !== null)) return;
    const hadFocus = panel.contains(document.activeElement);
    drawing.abort();
    drawing = new AbortController();
    const letters = new Map(unitsOf(root).map((it) => [it.node, it]));
    fill(
      body,
      root.children.length > 0 && nodeCard(root, { letters, lifetime: drawing.signal }),
      where !== null && filter,
      h("section", h("h3", "Add"), h("div.row.tight", starters())),
      goalPicker(),
    );
    // The control that was pressed may be gone with its card.
    if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
  });
  return panel;
}
