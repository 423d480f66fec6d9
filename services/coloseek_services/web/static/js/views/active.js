// The pictures that the overview works on: those that the filter, the query and the feedback leave.

import { currentFeedback } from "../search/feedback.js";
import { currentQuery, search } from "../search/state.js";
import { conditionsOf } from "../search/text.js";
import { withBytes } from "../search/uploads.js";

export const activeQuestion = () => [currentQuery(), currentFeedback(), search.value.where, search.value.zoom];

/** The ActiveSet message. */
export async function activeSet(abort) {
  const { where, zoom } = search.value;
  const query = (await withBytes(currentQuery())) ?? undefined;
  return { query, feedback: query && currentFeedback(), where: await conditionsOf(where, abort), zoom };
}
