// The main area: the tabs, and the view that is chosen.

import { chooseAndAdd, unsent } from "../collection/adding.js";
import { outage, refreshStatus, status } from "../collection/status.js";
import { askForToken } from "../collection/token.js";
import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, sentence } from "../lib/words.js";
import { view } from "../search/state.js";
import { collectionName } from "../server/api.js";
import { dictionaryView } from "./dictionary.js";
import { duplicatesView } from "./duplicates.js";
import { influences } from "./influences.js";
import { mapView } from "./map.js";
import { overviewView } from "./overview.js";
import { picturesView } from "./pictures.js";
import { emptyState, skeleton } from "./states.js";

const VIEWS = {
  grid: { words: "Pictures", symbol: "grid", make: picturesView },
  overview: { words: "Overview", symbol: "overview", make: overviewView },
  map: { words: "Map", symbol: "map", make: mapView },
  labels: { words: "Labels", symbol: "label", make: dictionaryView },
  duplicates: { words: "Duplicates", symbol: "copies", make: duplicatesView },
  browse: { make: picturesView }, // the whole collection, while a search waits for another example
};

export const isView = (name) => Object.hasOwn(VIEWS, name);

export function stage() {
  const total = h("span.hint.total");
  const tabs = h("nav.tabs", { "aria-label": "Views" });
  const top = h("div.toolbar", tabs, total);
  const content = h("div.view");
  let [shown, lifetime] = [null, new AbortController()];

  const draw = () => {
    const [name, make] = whatToShow();
    total.textContent = count(status.value?.images ?? 0, "picture");
    if (shown === `${name} ${collectionName.value}`) return;
    shown = `${name} ${collectionName.value}`;
    top.hidden = !(name in VIEWS);
    const tab = ([key, { words, symbol }]) =>
      button(words, () => view.set(key), { symbol, look: "tab", "aria-current": key === name });
    fill(
      tabs,
      Object.entries(VIEWS)
        .filter(([, it]) => it.words)
        .map(tab),
    );
    lifetime.abort();
    lifetime = new AbortController();
    fill(content, make(lifetime.signal));
  };
  for (const source of [status, outage, unsent]) source.watch(draw);
  view.follow(draw);
  return [top, influences(), content];
}

/** A name for it, and the function that makes it. */
function whatToShow() {
  if (!status.value)
    return outage.value ? [outage.value.message, () => unreachable(outage.value)] : ["loading", skeleton];
  if (status.value.images) return [view.value, VIEWS[view.value].make];
  if (status.value.pending || unsent.value) {
    return [
      "indexing",
      () =>
        emptyState("picture", "Getting to know your pictures", "They will show here as soon as they can be searched."),
    ];
  }
  const choose = button("Choose pictures", chooseAndAdd, { look: "primary needs-write" });
  return [
    "empty",
    () =>
      h(
        "div.invitation",
        emptyState(
          "picture",
          "Drop some pictures here",
          "Then point at something in one of them, and ColoSeek finds it in the others.",
          choose,
        ),
      ),
  ];
}

function unreachable(error) {
  return error.reason === "UNAUTHENTICATED"
    ? emptyState(
        "keys",
        "This server needs a token",
        "Whoever runs it can give you one.",
        button("Enter a token", askForToken),
      )
    : emptyState(
        "warning",
        "The collection cannot be opened",
        `${sentence(error.message)}.`,
        button("Try again", () => refreshStatus()),
      );
}
