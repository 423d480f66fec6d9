// The query as text, in step with the builder in both directions.

import { status } from "../collection/status.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { signal } from "../lib/signal.js";
import { trailing } from "../lib/tasks.js";
import { quoted, sentence } from "../lib/words.js";
import { change, currentQuery, noFeedback, search, view } from "../search/state.js";
import { fromText, toText } from "../search/text.js";
import { asRoot, fromQuery, group } from "../search/tree.js";
import { call } from "../server/api.js";

const BARE_WORDS = /^[\p{L}\p{N}#/ _-]+$/u;

export const queryAsText = signal("");

export function queryText() {
  const attributes = { rows: 1, "aria-label": "Query", placeholder: "A color, a label or a query", spellcheck: "false", autocapitalize: "off" };
  const input = h("textarea", { ...attributes, enterkeyhint: "search" });
  const complaint = h("p.problem", { role: "alert" });
  const complain = (error) => {
    complaint.textContent = error ? sentence(error.message) : "";
    input.ariaInvalid = Boolean(error);
  };

  let written = "null";
  const write = trailing(async () => {
    const query = JSON.stringify(currentQuery());
    if (query === written) return queryAsText.set(queryAsText.value);
    const text = await toText(JSON.parse(query)).catch(() => null); // the search shows what is wrong
    if (text === null || query !== JSON.stringify(currentQuery())) return;
    written = query;
    queryAsText.set((input.value = text));
    complain(null);
  });
  search.watch(write);

  const read = async () => {
    const text = await spelledOut(input.value.trim());
    const root = text ? asRoot(fromQuery(await fromText(text))) : group();
    written = "";
    change((it) => Object.assign(it, { root, zoom: [] }, text === queryAsText.value ? {} : noFeedback()));
    view.set("grid");
  };
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      input.value = queryAsText.value;
      complain(null);
      input.blur();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      read().catch(complain);
    }
  });
  status.follow((now) => (input.disabled = !now?.images));
  return h("div.query-text", { role: "search" }, icon("search"), input, complaint);
}

/** Bare words are a label if there is one of that name, and else a color. */
async function spelledOut(text) {
  if (!BARE_WORDS.test(text)) return text;
  const wanted = text.toLowerCase();
  const label = (await call("ListLabels")).labels.find(({ name }) => `/${name.toLowerCase()}`.endsWith(`/${wanted}`));
  return label ? `has_label(${quoted(label.name)})` : `has_color(${quoted(text)})`;
}
