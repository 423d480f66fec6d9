// The query as the builder shows it, and its conversion to and from the Query message.
//
// A node is a leaf {kind, body}, whose body is that leaf's message, or a group {mode, count, children}.
// NOT, MIRROR and `within` are no nodes but properties of one: `negated`, `mirror` (an angle) and `part`.
// An upload is {file: its name} where the message has {data}.

import { LEAVES } from "../../../leaves.js";
import { hueOf } from "../lib/dom.js";

export const RELATIONS = {
  RELATION_ABOVE: "above",
  RELATION_BELOW: "below",
  RELATION_LEFT_OF: "left of",
  RELATION_RIGHT_OF: "right of",
  RELATION_INSIDE: "inside",
  RELATION_NEAR: "near",
};

/** What the server declares of a leaf's kind; `Traits` in coloseek/query/tree.py lists it. A group has none. */
export const traitsOf = (node) => LEAVES[node.kind] ?? {};

let lastKey = Date.now(); // above those of a search from before a reload
export const leaf = (kind, body) => ({ key: ++lastKey, kind, body });
export const group = (mode = "allOf", children = []) => ({ key: ++lastKey, mode, count: 1, children });

export const isRelation = (node) => node.mode in RELATIONS;
/** Whether the server scores it as one leaf. */
export const isUnit = (node) => !node.children || isRelation(node) || Boolean(node.part);
export const hasPlace = (node) => (node.children ? isUnit(node) : traitsOf(node).has_place);
const isPlain = (node) => !node.negated && node.mirror === undefined;
const isBare = (node) => isPlain(node) && !node.part;
/** A group that says nothing but what its one child does. */
export const isRedundant = (node) => node.children?.length === 1 && node.mode !== "atLeast" && isBare(node);
export const canRelate = ({ children }) =>
  children.length === 2 && children.every((it) => hasPlace(it) && isPlain(it) && isComplete(it));

/** Whether a node asks for anything yet. A sketch pad is empty at first. */
function isComplete(node) {
  if (node.children) return node.children.some(isComplete);
  if (node.kind === "sketch") return Boolean(node.body.file);
  return node.kind !== "hasLabel" || Boolean(node.body.name);
}

/** Null if nothing is asked for. */
export function toQuery(node) {
  if (!isComplete(node)) return null;
  let query = node.children ? groupToQuery(node) : { [node.kind]: node.body };
  if (node.part) query = { within: { query, part: node.part } };
  if (node.mirror !== undefined) query = { mirror: { angle: node.mirror, query } };
  return node.negated ? { negated: query } : query;
}

function groupToQuery({ mode, count, distance, children }) {
  const queries = children.map(toQuery).filter(Boolean);
  if (mode === "atLeast") return { atLeast: { count: Math.min(count, queries.length), queries } };
  if (queries.length === 1) return queries[0];
  if (!(mode in RELATIONS)) return { [mode]: { queries } };
  const [first, second] = queries;
  return { arranged: { first, relation: mode, second, distance: mode === "RELATION_NEAR" ? distance : undefined } };
}

export function fromQuery(query) {
  const [kind, body] = Object.entries(query)[0];
  const wrapped = (inner, fits) => (fits(inner) ? inner : group("allOf", [inner]));
  switch (kind) {
    case "allOf":
    case "anyOf":
    case "atLeast":
      return { ...group(kind, body.queries.map(fromQuery)), count: body.count ?? 1 };
    case "arranged":
      return { ...group(body.relation, [body.first, body.second].map(fromQuery)), distance: body.distance };
    case "within":
      return { ...wrapped(fromQuery(body.query), isBare), part: body.part };
    case "mirror":
      return { ...wrapped(fromQuery(body.query), isPlain), mirror: body.angle };
    case "negated":
      return { ...wrapped(fromQuery(body), (it) => !it.negated), negated: true };
    default:
      return leaf(kind, body);
  }
}

export const asRoot = (node) => (node.children ? node : group("allOf", [node]));

/** What the server would score as leaves, each with its letter, its hue, and whether NOT stands over it. */
export function unitsOf(root) {
  const walk = (node, above) => {
    const negated = above !== Boolean(node.negated);
    return isUnit(node) ? [{ node, negated }] : node.children.flatMap((it) => walk(it, negated));
  };
  const letter = (at) => (at < 26 ? String.fromCharCode(65 + at) : `${at + 1}`);
  return walk(root, false).map((it, at) => ({ ...it, letter: letter(at), hue: hueOf(at) }));
}

/** The units that ask for something. `at` is the place of each in a hit's `leaves`. */
export const leavesOf = (root) =>
  unitsOf(root)
    .filter((it) => isComplete(it.node))
    .map((it, at) => ({ ...it, at }));

/** The new root, with a node joined to the old by "allOf" or "anyOf". */
export function joined(root, node, mode) {
  if (!root.children.length) return group("allOf", [node]);
  const isOpen = isRedundant(root) || (isBare(root) && root.mode === mode);
  return isOpen ? { ...root, mode, children: [...root.children, node] } : group(mode, [root, node]);
}

/** What can stand for a group in its parent without a change of meaning, or null. NOT (B OR C) is NOT B AND NOT C. */
export function ungrouped({ mode, negated, mirror, part, children }, parent) {
  const fitting = negated ? { allOf: "anyOf", anyOf: "allOf" }[mode] : mode;
  if (!["allOf", "anyOf"].includes(fitting) || fitting !== parent.mode || mirror !== undefined || part) return null;
  return negated ? children.map((it) => ({ ...it, negated: !it.negated })) : children;
}

/** Mends groups after children were removed. */
export function tidy(node) {
  if (!node.children) return;
  node.children.forEach(tidy);
  node.children = node.children
    .filter((it) => it.children?.length !== 0)
    .map((it) => (isRedundant(it) ? it.children[0] : it));
  if (isRelation(node) && node.children.length !== 2) node.mode = "allOf";
  if (!node.children.length) Object.assign(node, { mode: "allOf", negated: false, mirror: undefined, part: undefined });
  node.count = Math.max(1, Math.min(node.count, node.children.length));
}

/** A copy of a message in which `convert` has replaced every object that has the key. */
export async function replaceAll(value, key, convert) {
  if (Array.isArray(value)) return Promise.all(value.map((it) => replaceAll(it, key, convert)));
  if (value?.constructor !== Object) return value;
  if (key in value) return convert(value);
  const entries = Object.entries(value).map(async ([name, it]) => [name, await replaceAll(it, key, convert)]);
  return Object.fromEntries(await Promise.all(entries));
}
