// Keeps the collection and the query in the page's address, so that a search can be linked to and outlasts a reload.

import { queryAsText } from "./builder/text.js";
import { openCollection, status } from "./collection/status.js";
import { readSearch } from "./search/document.js";
import { change, currentQuery, search } from "./search/state.js";
import { collectionName } from "./server/api.js";

const SETTLE_MILLISECONDS = 300; // browsers limit how often the address may change

export async function openAddress() {
  openCollection(new URLSearchParams(location.search).get("collection") ?? "");
  await new Promise((resolve) => status.watch((now) => now && resolve())); // which may take a token
  addEventListener("hashchange", openLinkedSearch);
  let timer;
  const writeSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(writeAddress, SETTLE_MILLISECONDS);
  };
  await openLinkedSearch().finally(() => [queryAsText, collectionName].forEach((it) => it.watch(writeSoon)));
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
  history.replaceState(
    null,
    "",
    `?${new URLSearchParams({ collection: collectionName.value })}${link.size ? `#${link}` : ""}`,
  );
}
