// Fetching the results of a question, page by page.

import { number } from "../lib/words.js";
import { call } from "../server/api.js";
import { getImages } from "../server/images.js";
import { activeSet } from "./active.js";
import { conditionsOf } from "./conditions.js";
import { withBytes } from "./uploads.js";

// Only a search says why a filter lets nothing pass, and every image passes this one.
const ANYTHING = { hasColor: { name: "black", maxShare: 1 } };

/** A function from a page's token to {items, next, reply}. A filter's first page has its `total` too. */
export async function pager(question, { top, minScore, mustBeComplete }, abort) {
  const { query, feedback, ranked, isTarget, target, zoom, expand } = question;
  const where = await conditionsOf(question.where, abort);
  const group = zoom.length > 0 && (await groupOf(question, abort));
  if (!ranked && group) {
    const items = [...(await getImages(group.ids, abort)).values()].map((image) => ({ image }));
    return async () => ({ items, total: items.length, reply: { notes: group.notes } });
  }
  if (!ranked) return (pageToken) => listPage({ where, pageSize: top, pageToken }, abort);
  const only = target ? { ids: [target] } : group ? { ids: group.ids } : undefined;
  const request = { query: await withBytes(query ?? undefined), feedback, where, only, top, minScore, expand };
  return async (pageToken) => {
    const reply = await call("Search", { ...request, pageToken }, abort);
    if (reply.expandedQuery) Object.assign(request, { query: reply.expandedQuery, expand: false }); // for later pages
    if (mustBeComplete && !reply.complete) throw new Error("the server ran out of time before it had all the hits");
    const ids = reply.hits.map((hit) => hit.imageId);
    const images = await getImages(ids, abort);
    const items = reply.hits.map((hit) => ({ image: images.get(hit.imageId), hit })).filter((item) => item.image);
    reply.notes.push(...(group.notes ?? []));
    return { items, next: !isTarget && reply.nextPageToken, reply };
  };
}

async function listPage(request, abort) {
  const { images, nextPageToken: next } = await call("ListImages", request, abort);
  const page = { items: images.filter((image) => image.searchable).map((image) => ({ image })), next, reply: {} };
  const { where, pageToken } = request;
  if (pageToken || !where.length) return page;
  if (!images.length) return { ...page, reply: await call("Search", { query: ANYTHING, where, top: 1 }, abort) };
  return { ...page, total: (await call("GetFacets", { where, keys: [where[0].key], top: 1 }, abort)).images };
}

/** An overview in one group lists its members. */
async function groupOf(question, abort) {
  const { groups, images, exact } = await call(
    "Overview",
    { active: await activeSet(question, abort), groups: 1 },
    abort,
  );
  const ids = groups.flatMap((it) => [it.imageId, ...it.sampleIds]).sort();
  const sampled = `These are ${number(ids.length)} of the group's about ${number(images)}. Zoom further in to see all.`;
  return { ids, notes: exact ? [] : [sampled] };
}
