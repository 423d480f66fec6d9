// The query as text, in step with the builder in both directions.

import { status } from "../collection/status.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { signal } from "../lib/signal.js";
import { newest, trailing } from "../lib/tasks.js";
import { quoted, sentence } from "../lib/words.js";
import { reload, results } from "../search/results.js";
import { change, currentQuery, noFeedback, search, view } from "../search/state.js";
import { fromText, toText } from "../search/text.js";
import { asRoot, fromQuery, group } from "../search/tree.js";
import { call } from "../server/api.js";

const BARE_WORDS = /^[\p{L}\p{N}#/ _-]+$/u;

export const queryAsText = signal("");

let written = "null"; // the query that the text is of

const isCurrent = () => written === JSON.stringify(currentQuery());
/** Empty while the server has not yet put the query into words. */
export const currentText = () => (isCurrent() ? queryAsText.value : "");

export function queryText() {
  const attributes = {
    rows: 1,
    "aria-label": "Query",
    placeholder: "A color, a label or a query",
    spellcheck: "false",
    autocapitalize: "off",
  };
  const input = h("textarea", { ...attributes, enterkeyhint: "search" });
  const complaint = h("p.problem", { role: "alert" });
  const complain = (error) => {
    complaint.textContent = error ? sentence(error.message) : "";
    input.ariaInvalid = Boolean(error);
  };

  let isEdited = false; // since the search last changed, so that a late answer overwrites no typing
  const write = trailing(async () => {
    const query = JSON.stringify(currentQuery());
    // If there is no text for it, the search shows what is wrong.
    const text = query === written ? queryAsText.value : await toText(JSON.parse(query)).catch(() => null);
    if (text === null || query !== JSON.stringify(currentQuery())) return;
    written = query;
    queryAsText.set(text);
    if (isEdited) return;
    input.value = text;
    complain(null);
  });
  search.watch(() => {
    isEdited = false;
    write();
  });
  // The server may have been out of reach.
  for (const source of [results, status]) source.watch(() => isCurrent() || write());
  input.addEventListener("input", () => (isEdited = true));

  const read = newest(async (abort) => {
    const text = input.value.trim();
    const root = text ? asRoot(fromQuery(await (BARE_WORDS.test(text) ? fromWords : fromText)(text))) : group();
    abort.throwIfAborted();
    const isRepeated = text === currentText();
    written = "";
    change((it) => Object.assign(it, { root }, isRepeated ? {} : noFeedback()));
    isEdited = input.value.trim() !== text;
    view.set("grid");
    if (!results.value.loading) reload(); // the same search again
  }, complain);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      input.value = queryAsText.value;
      complain(null);
      input.blur();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      read();
    }
  });
  status.follow((now) => (input.disabled = !now?.images));
  return h("div.query-text", { role: "search" }, icon("search"), input, complaint);
}

/** Bare words are a label if there is one of that name, and else a color. */
async function fromWords(text) {
  const wanted = text.toLowerCase();
  const label = (await call("ListLabels")).labels.find(({ name }) => `/${name.toLowerCase()}`.endsWith(`/${wanted}`));
  if (label) return { hasLabel: { name: label.name } };
  return fromText(`has_color(${quoted(text)})`).catch((error) => {
    // The place of the fault lies in a text that the user did not write.
    throw new Error(error.message.replace(/^column .*?: there is no color/, "there is no label or color"));
  });
}
