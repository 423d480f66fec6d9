// The pictures that the overview works on: those that pass the filter and the query.

import { currentQuery, search } from "../search/state.js";
import { conditionsOf } from "../search/text.js";
import { withBytes } from "../search/uploads.js";

export const activeQuestion = () => [currentQuery(), search.value.where, search.value.zoom];

/** The ActiveSet message. */
export async function activeSet(abort) {
  const { where, zoom } = search.value;
  return { query: (await withBytes(currentQuery())) ?? undefined, where: await conditionsOf(where, abort), zoom };
}
