// What the grid shows: the hits of the current search or, without one, the pictures that pass the filter.
// It follows the search and the collection.

import { edition, status } from "../collection/status.js";
import { signal } from "../lib/signal.js";
import { newest, pause } from "../lib/tasks.js";
import { currentFeedback } from "./feedback.js";
import { pager } from "./pages.js";
import { blank, currentQuery, isTargetSearch, search, view } from "./state.js";
import { leavesOf, traitsOf } from "./tree.js";

const HITS_PER_PAGE = 60;
const IMAGES_PER_PAGE = 250;
const TARGET_SCREEN = 9;
const SLIDER_MILLISECONDS = 150;
const EXPORT_PAGE = 1000;

/** `items` are {image, hit}; `reply` is the first page's; `more`, if there are more, fetches the next page. */
export const results = signal({ loading: true, items: [] });

export const showsResults = () => view.value === "grid" || view.value === "browse";
export const hasVerdicts = ({ ranked, isTarget, leaves }) =>
  ranked && !isTarget && leaves.some((it) => !it.negated && !traitsOf(it.node).ranks);

/** A copy of all that decides the results. */
export function currentQuestion() {
  const { root, where, zoom, expand } = search.value;
  const [query, feedback, isTarget] = [currentQuery(), currentFeedback(), isTargetSearch()];
  const target =
    isTarget && feedback.finish ? feedback.judgements.findLast((it) => it.level === 2)?.imageId : undefined;
  const ranked = Boolean(query) || isTarget;
  return structuredClone({
    query,
    feedback,
    where: where || "",
    zoom,
    expand: expand && !feedback, // marks say better which hits to learn from
    ranked,
    isTarget,
    target,
    leaves: leavesOf(root),
  });
}

const gridQuestion = () => (view.value === "browse" ? { ...blank(), leaves: [] } : currentQuestion());
const stampOf = ({ query, feedback, where, zoom, expand, ranked }) =>
  JSON.stringify([query, ranked && feedback, where, zoom, expand]);

let [asked, shown] = [null, null]; // the question and the edition that were last loaded

/** With `inPlace`, as many items are fetched as there were, and those that have not changed keep their tiles. */
const load = newest(
  async (abort, question, { delay, inPlace }) => {
    const { ranked, isTarget, feedback } = question;
    const before = inPlace ? results.value.items : [];
    if (!inPlace) results.set({ ...results.value, loading: true });
    if (delay) await pause(delay);
    const started = performance.now();
    const top = isTarget ? TARGET_SCREEN : ranked ? HITS_PER_PAGE : IMAGES_PER_PAGE;
    const pageOf = await pager(question, { top }, abort);
    const { reply, total, ...first } = await pageOf("");
    const milliseconds = performance.now() - started;
    const { items, next } = await extended(first, pageOf, before.length);
    abort.throwIfAborted();
    const known = new Map(before.map((item) => [JSON.stringify(item), item]));
    const kept = items.map((item) => known.get(JSON.stringify(item)) ?? item);
    const about = { ...question, isFinished: feedback?.finish, inPlace, reply, total, milliseconds };
    publish({ ...about, items: [] }, { items: kept, next }, pageOf, abort);
  },
  (error) => results.set({ error, items: [] }),
);

async function extended({ items, next }, pageOf, least) {
  while (next && items.length < least) {
    const page = await pageOf(next);
    [items, next] = [items.concat(page.items), page.next];
  }
  return { items, next };
}

function publish(before, { items, next }, pageOf, abort) {
  let fetching = null;
  const fetchMore = async () => {
    try {
      const following = await pageOf(next);
      if (!abort.aborted) publish({ ...results.value, inPlace: true }, following, pageOf, abort);
    } catch (error) {
      if (!abort.aborted) results.set({ ...results.value, inPlace: true, more: null, error });
    }
  };
  results.set({ ...before, items: before.items.concat(items), more: next ? () => (fetching ??= fetchMore()) : null });
}

/** Up to `most` results of a question, whatever the grid has loaded. */
export async function fetchAll(question, { most = Infinity, minScore }) {
  const top = question.isTarget ? TARGET_SCREEN : Math.min(most, EXPORT_PAGE);
  const pageOf = await pager(question, { top, minScore, mustBeComplete: true });
  const first = await pageOf("");
  return { items: (await extended(first, pageOf, most)).items.slice(0, most), reply: first.reply };
}

export function reload(options = {}) {
  const question = gridQuestion();
  [asked, shown] = [stampOf(question), edition.value];
  return load(question, options);
}

export function followSearch() {
  const follow = (_, { gesture, isOwn }) => {
    if (!status.value || !showsResults()) return;
    const { ranked, items, loading, error } = results.value;
    if (stampOf(gridQuestion()) !== asked) return reload({ delay: gesture ? SLIDER_MILLISECONDS : 0 });
    // Until an import ends, its pictures do not move what the user is judging, or has scrolled far into.
    const isBusy =
      loading || (status.value.pending > 0 && items.length > 0 && (ranked || items.length > IMAGES_PER_PAGE));
    if (shown !== edition.value && (isOwn || !isBusy)) return reload({ inPlace: !loading && items.length > 0 });
    if (error?.reason === "UNAVAILABLE" && !items.length) reload({ inPlace: true });
  };
  for (const source of [search, view, status]) source.watch(follow);
  status.watch((now) => {
    if (now) return;
    asked = null;
    load.abort();
    results.set({ loading: true, items: [] });
  });
}
