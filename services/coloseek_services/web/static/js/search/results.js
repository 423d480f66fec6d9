// What the grid shows: the hits of the current search or, without one, the whole collection. It follows the search.

import { status } from "../collection/status.js";
import { signal } from "../lib/signal.js";
import { newest, pause } from "../lib/tasks.js";
import { call, collectionName } from "../server/api.js";
import { getImages } from "../server/images.js";
import { currentFeedback } from "./feedback.js";
import { currentQuery, isTargetSearch, search } from "./state.js";
import { conditionsOf } from "./text.js";
import { leavesOf } from "./tree.js";
import { withBytes } from "./uploads.js";

const HITS_PER_PAGE = 60;
const IMAGES_PER_PAGE = 250;
const TARGET_SCREEN = 9;
const SLIDER_MILLISECONDS = 150;
// Only a search takes a filter, and every image passes this one.
const ANYTHING = { hasColor: { name: "black", maxShare: 1 } };

/** `items` are {image, hit}; `reply` is the first page's; `more`, if there are more, fetches the next page. */
export const results = signal({ loading: true, items: [] });

let asked = null;

const load = newest(
  async (abort, { delay, inPlace }) => {
    const [query, feedback] = structuredClone([currentQuery(), currentFeedback()]);
    const { where, root } = search.value;
    const isTarget = isTargetSearch();
    const ranked = Boolean(query) || isTarget;
    const target =
      isTarget && feedback.finish ? feedback.judgements.findLast((it) => it.level === 2)?.imageId : undefined;
    const about = {
      ranked,
      isTarget,
      target,
      isFinished: feedback?.finish,
      leaves: leavesOf(structuredClone(root)),
      inPlace,
    };
    if (!inPlace) results.set({ ...results.value, loading: true });
    if (delay) await pause(delay);
    const started = performance.now();
    let pageOf = listPage;
    if (ranked || where) {
      const request = {
        query: ranked ? await withBytes(query ?? undefined) : ANYTHING,
        feedback: ranked ? feedback : undefined,
        where: await conditionsOf(where, abort),
        only: target && { ids: [target] },
        top: isTarget ? TARGET_SCREEN : HITS_PER_PAGE,
      };
      pageOf = (pageToken) => hitPage({ ...request, pageToken }, ranked, abort);
    }
    const first = await pageOf("", abort);
    abort.throwIfAborted();
    publish(
      { ...about, reply: first.reply, milliseconds: performance.now() - started, items: [] },
      first,
      pageOf,
      abort,
    );
  },
  (error) => results.set({ error, items: [] }),
);

function publish(before, page, pageOf, abort) {
  const state = { ...before, items: before.items.concat(page.items), more: null };
  const next = page.reply.nextPageToken;
  let fetching = null;
  const fetchMore = async () => {
    try {
      const following = await pageOf(next, abort);
      if (!abort.aborted) publish({ ...results.value, inPlace: true }, following, pageOf, abort);
    } catch (error) {
      if (!abort.aborted) results.set({ ...results.value, inPlace: true, more: null, error });
    }
  };
  if (next && !state.isTarget) state.more = () => (fetching ??= fetchMore());
  results.set(state);
}

async function listPage(pageToken, abort) {
  const reply = await call("ListImages", { pageSize: IMAGES_PER_PAGE, pageToken }, abort);
  // An item that has not changed keeps its tile.
  const shown = new Map(results.value.items.slice(0, IMAGES_PER_PAGE).map((item) => [JSON.stringify(item), item]));
  const items = reply.images.filter((image) => image.searchable).map((image) => ({ image }));
  return { reply, items: pageToken ? items : items.map((item) => shown.get(JSON.stringify(item)) ?? item) };
}

async function hitPage(request, ranked, abort) {
  const reply = await call("Search", request, abort);
  const images = await getImages(
    reply.hits.map((hit) => hit.imageId),
    abort,
  );
  const items = reply.hits.map((hit) => ({ image: images.get(hit.imageId), hit: ranked ? hit : undefined }));
  return { reply, items: items.filter((item) => item.image) };
}

export function withdraw(imageId) {
  results.set({ ...results.value, inPlace: true, items: results.value.items.filter((it) => it.image.id !== imageId) });
}

export function reload(options = {}) {
  asked = question();
  return load(options);
}

const question = () =>
  JSON.stringify([collectionName.value, currentQuery(), currentFeedback(), search.value.where || ""]);

export function followSearch() {
  search.watch((_, { gesture }) => {
    if (status.value && question() !== asked) reload({ delay: gesture ? SLIDER_MILLISECONDS : 0 });
  });
  let shown = null;
  status.watch((now) => {
    const stamp = now && JSON.stringify([collectionName.value, now.generation]);
    const { ranked, items, error } = results.value;
    // Pictures that arrive do not move what the user is judging, or has scrolled far into.
    const isQuiet = items.length === 0 || (!ranked && (items.length <= IMAGES_PER_PAGE || scrollY === 0));
    if (!now) results.set({ loading: true, items: [] });
    else if (stamp !== shown && (isQuiet || error)) reload({ inPlace: items.length > 0 });
    else if (error?.reason === "UNAVAILABLE" && !items.length) reload({ inPlace: true });
    else return;
    shown = stamp;
  });
}
