// Keeps the collection and the query in the page's address, so that a search can be linked to and outlasts a reload.

import { queryAsText } from "./builder/text.js";
import { openCollection } from "./collection/status.js";
import { readSearch } from "./search/document.js";
import { change, currentQuery, search } from "./search/state.js";
import { collectionName } from "./server/api.js";

export async function openAddress() {
  const opening = openCollection(new URLSearchParams(location.search).get("collection") ?? "");
  addEventListener("hashchange", openLinkedSearch);
  await opening;
  await openLinkedSearch().finally(() => {
    for (const source of [queryAsText, collectionName]) source.watch(writeAddress);
  });
}

async function openLinkedSearch() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.size) return;
  const opened = await readSearch({ query: link.get("query"), where: link.get("where") });
  change((it) => Object.assign(it, opened));
}

/** A query with an upload is left out, since a link cannot bring the picture. */
function writeAddress() {
  const query = JSON.stringify(currentQuery()).includes('"file":') ? "" : queryAsText.value;
  const link = new URLSearchParams(Object.entries({ query, where: search.value.where }).filter(([, text]) => text));
  history.replaceState(null, "", `?${new URLSearchParams({ collection: collectionName.value })}${link.size ? `#${link}` : ""}`);
}
