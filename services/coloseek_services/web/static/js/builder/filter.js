// Conditions on metadata. They are kept as text, and a form writes that text for those who would rather point.

import { field, form, iconButton, select, submit } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { quoted } from "../lib/words.js";
import { results } from "../search/results.js";
import { change, search } from "../search/state.js";
import { plainValues } from "../server/images.js";

const TESTS = new Map([
  ["=", "is"],
  [">=", "≥"],
  ["<=", "≤"],
  ["STARTSWITH", "begins"],
]);
const LITERAL = /^([+-]?\d+(\.\d+)?|\d{4}-\d\d-\d\d(T\S+)?|true|false)$/;
const PLAIN_KEY = /^(?!(and|or|not|in|startswith)$)[a-z_][\w.-]*$/i;
const SAMPLED = 500;

// The type of each key that the grid has shown, so that "2020" is compared as the key's values are.
const kinds = new Map();
results.watch(({ items }) => {
  for (const { image } of items.slice(0, SAMPLED)) {
    for (const [key, value] of Object.entries(image.metadata)) kinds.set(key, plainValues(value)[0]?.kind);
  }
});

export function addCondition(key, test, text, kind = kinds.get(key)) {
  const isText = kind === "text" || test === "STARTSWITH" || !LITERAL.test(text);
  const condition = `${PLAIN_KEY.test(key) ? key : quoted(key)} ${test} ${isText ? quoted(text) : text}`;
  change((it) => (it.where = it.where ? `${it.where} AND ${condition}` : condition));
}

export function filterCard() {
  const { where } = search.value;
  const key = field("Key", { required: true, list: "metadata-keys" });
  const test = select("Test", TESTS, "=");
  const value = field("Value", { required: true });
  const text = field("Filter as text", { value: where, class: "code grow", spellcheck: "false" });
  return h(
    "section.card.filter",
    { "aria-label": "Filter" },
    h(
      "header",
      h("h3.grow", "Filter by metadata"),
      iconButton("close", "Remove the filter", () => change((it) => (it.where = null))),
    ),
    form(() => addCondition(key.value.trim(), test.value, value.value.trim()), key, test, value, submit("Add")),
    h(
      "datalist",
      { id: "metadata-keys" },
      [...kinds.keys()].map((it) => h("option", { value: it })),
    ),
    where && form(() => change((it) => (it.where = text.value.trim())), text),
  );
}
