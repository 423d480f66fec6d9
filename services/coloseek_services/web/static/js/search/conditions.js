// The filter. It is kept as text, which the server reads into Condition messages, and which is written again from those.

import { quoted } from "../lib/words.js";
import { post } from "../server/api.js";
import { change, search } from "./state.js";

export const FOLDER = "folder";

const PLAIN_KEY = /^(?!(and|or|not|in|startswith|under)$)[a-z_][\w.-]*$/i;
const OPERATORS = { equals: "=", atLeast: ">=", above: ">", atMost: "<=", below: "<" };
// As a bound, a day arrives as the end of it that keeps all of it on one side.
const [DAY_START, DAY_END] = ["T00:00:00Z", "T23:59:59.999999Z"];
const DAY_ENDS = { atLeast: DAY_START, below: DAY_START, atMost: DAY_END, above: DAY_END };

let parsed = { text: "", conditions: [] };
let editing = Promise.resolve();

export async function conditionsOf(text, abort) {
  if (!text) return [];
  if (text !== parsed.text) parsed = { text, conditions: (await post("text/parse", { where: text }, abort)).where };
  return parsed.conditions;
}

/** A Value as a filter writes it. */
export const literal = (value) => ("text" in value ? quoted(value.text) : String(Object.values(value)[0]));

/** The values that the conditions list for a key, as literals. */
export const chosenIn = (conditions, key) => conditions.filter((it) => it.key === key).flatMap(listedIn);

/** The literal of a key's bound, "atLeast" or "atMost". */
export function boundIn(conditions, key, test) {
  const value = conditions.findLast((it) => it.key === key && it[test])?.[test];
  return value ? operand(test, value) : "";
}

/** `choose` gets the literals that are listed for the key, and returns those to list. Any one of them will do. */
export const setChosen = (key, choose) =>
  rewrite(key, isListing, (conditions) => {
    const chosen = [...new Set(choose(chosenIn(conditions, key)))];
    const operator = key === FOLDER && chosen.every((it) => it.startsWith('"')) ? "UNDER" : chosen[1] ? "IN" : "=";
    return chosen.length > 0 && `${operator} ${chosen[1] ? `(${chosen.join(", ")})` : chosen[0]}`;
  });

export function setBound(key, test, bound) {
  const isSameSide = (it) => it[test] || it[test === "atLeast" ? "above" : "below"];
  return rewrite(key, isSameSide, () => bound && `${OPERATORS[test]} ${bound}`, `${test} ${key}`);
}

export const clearKey = (key) => rewrite(key, Boolean, () => null);

/** Edits wait for each other, since each begins with the server's reading of the text. */
function rewrite(key, isReplaced, write, gesture) {
  const edit = editing.then(async () => {
    const conditions = await conditionsOf(search.value.where);
    const kept = conditions.filter((it) => !(it.key === key && isReplaced(it))).map((it) => [it.key, testOf(it)]);
    const written = [...kept, [key, write(conditions)]].filter(([, test]) => test);
    const where = written.map(([name, test]) => `${PLAIN_KEY.test(name) ? name : quoted(name)} ${test}`).join(" AND ");
    change((it) => (it.where = where), gesture ?? `filter ${where}`); // a gesture leaves the card standing
  });
  editing = edit.catch(() => {});
  return edit;
}

const isListing = ({ equals, oneOf, under }) => equals || oneOf || under;

function listedIn({ equals, oneOf, under }) {
  const { values = [], days = [] } = oneOf ?? under ?? { values: equals && [equals] };
  return [...values.map(literal), ...days];
}

const operand = (test, value) =>
  value.time && test in DAY_ENDS ? value.time.replace(DAY_ENDS[test], "") : literal(value);

function testOf(condition) {
  if ("prefix" in condition) return `STARTSWITH ${quoted(condition.prefix)}`;
  const test = Object.keys(OPERATORS).find((it) => it in condition);
  if (test) return `${OPERATORS[test]} ${operand(test, condition[test])}`;
  return `${condition.under ? "UNDER" : "IN"} (${listedIn(condition).join(", ")})`;
}
