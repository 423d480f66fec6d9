// The grid of the whole collection, or of a search's hits.

import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/words.js";
import { hasVerdicts, reload, results } from "../search/results.js";
import { canUndo, change, search, undo, view } from "../search/state.js";
import { feedbackBar, learnedNote } from "./dialogue.js";
import { virtualGrid } from "./grid.js";
import { isFound } from "./marks.js";
import { emptyState, errorState, skeleton } from "./states.js";
import { targetScreen } from "./target.js";
import { tile } from "./tile.js";
import { welcome } from "./welcome.js";

const LESS_LIKELY = { heading: "Less likely" };

export function picturesView(lifetime) {
  const grid = virtualGrid((item) => tile(item, leaves), lifetime);
  const [above, below] = [h("div"), h("div")];
  const element = h("div.dims.results", above, grid.element, below);
  let leaves = [];

  results.follow((now) => {
    const { items, loading, error, ranked, isTarget, isFinished, inPlace } = now;
    element.ariaBusy = Boolean(loading);
    if (loading && items.length && element.isConnected) return;
    leaves = now.leaves ?? [];
    const isChoosing = isTarget && !isFinished && items.length > 0;
    const firstUnsure = hasVerdicts(now) ? items.findIndex((it) => !isFound(it.hit)) : -1;
    if (!inPlace) scrollTo({ top: Math.min(scrollY, element.offsetTop - innerHeight / 3) });
    fill(
      above,
      h(
        "div.notices.notes",
        now.reply?.notes?.map((it) => h("p.notice.warning", { role: "note" }, it)),
      ),
      now.total > 0 && h("p.summary", { role: "status" }, h("strong", count(now.total, "picture"))),
      ranked &&
        items.length > 0 && [
          isChoosing ? targetScreen(now) : summary(now, firstUnsure),
          !isChoosing && learnedNote(now),
        ],
    );
    grid.show(
      isChoosing ? [] : firstUnsure > 0 ? items.toSpliced(firstUnsure, 0, LESS_LIKELY) : items,
      isChoosing ? null : now.more,
    );
    fill(
      below,
      error ? errorState(error, reload) : !items.length && (loading || now.more ? skeleton() : nothingFound(now)),
    );
  }, lifetime);

  search.watch(() => element.querySelectorAll(".judge").forEach((it) => it.showLevel()), lifetime);
  return [view.value === "browse" ? browsingNote() : welcome(lifetime), element, feedbackBar(lifetime)];
}

const browsingNote = () =>
  h(
    "div.summary",
    h("strong.grow", "Open a picture to add it, or a thing in it, to your search"),
    button("Back to the results", () => view.set("grid"), { symbol: "previous", look: "chip" }),
  );

function summary(now, firstUnsure) {
  let words = now.target ? "Found" : "Closest first";
  if (firstUnsure === 0) words = "No sure match. These come closest";
  else if (firstUnsure > 0) words = `Found in ${count(firstUnsure, "picture")}`;
  else if (hasVerdicts(now)) words = `Found in ${count(now.items.length, "picture")}${now.more ? " or more" : ""}`;
  const time = `${number(Math.round(now.milliseconds))} ms${now.reply.complete ? "" : ", cut short"}`;
  const advice = !now.reply.learned && h("span.hint.aside", "Mark some right or wrong, and the search learns.");
  const isThing = now.leaves.some((it) => !it.negated && it.node.kind === "like");
  const further =
    isThing &&
    firstUnsure !== 0 &&
    !now.expand &&
    !now.feedback &&
    button("Look further", () => change((it) => (it.expand = true)), {
      symbol: "search",
      look: "chip",
      title: "Search again, with the sure hits as further examples",
    });
  return h("p.summary", { role: "status" }, h("strong", words), h("span.hint.grow", time), advice, further);
}

function nothingFound({ reply }) {
  const unknown = reply?.unknownKeys ?? [];
  const detail = unknown.length
    ? `No picture has the key ${unknown.map((it) => `“${it}”`).join(" or ")}.`
    : "No picture passes all that you ask for.";
  return emptyState(
    "search",
    "Nothing found",
    detail,
    canUndo() && button("Undo the last step", undo, { symbol: "undo" }),
  );
}
