// The pictures that the overview works on: those that the filter, the query and the feedback leave.

import { conditionsOf } from "./conditions.js";
import { withBytes } from "./uploads.js";

/** The ActiveSet message of a question. */
export async function activeSet({ query, feedback, where, zoom }, abort) {
  const ranking = query ? { query: await withBytes(query), feedback } : {};
  return { ...ranking, where: await conditionsOf(where, abort), zoom };
}
