// The search that is being built, and its history. Everything that changes it goes through `change`.

import { signal } from "../lib/signal.js";
import { asRoot, group, joined, tidy, toQuery } from "./tree.js";

const HISTORY = 200;
const GESTURE_MILLISECONDS = 1000;

/** `marks` are the judgements on the tiles. They reach `feedback` on request, so that tiles do not jump while judged. */
export const noFeedback = () => ({ marks: [], feedback: { judgements: [], choices: [], pairs: [] } });
export const blank = () => ({ root: group(), where: null, zoom: [], ...noFeedback() });

export const search = signal(blank());
export const view = signal("grid");

let past = [];
let future = [];
let lastGesture = { name: null, at: 0 };

/**
 * `edit` changes the search in place. Edits that follow each other under one `gesture`, such as a slider's steps, are
 * undone as one, and leave the builder's controls standing.
 */
export function change(edit, gesture) {
  const before = JSON.stringify(search.value);
  const hadQuery = search.value.root.children.length > 0;
  edit(search.value);
  tidy(search.value.root);
  if (hadQuery && !search.value.root.children.length && !isTargetSearch()) Object.assign(search.value, noFeedback());
  // The groups of an overview were those of the pictures that passed before.
  if (subject(JSON.parse(before)) !== subject(search.value)) search.value.zoom = [];
  const continues = gesture && gesture === lastGesture.name && Date.now() - lastGesture.at < GESTURE_MILLISECONDS;
  if (!continues && before !== JSON.stringify(search.value)) [past, future] = [[...past.slice(-HISTORY), before], []];
  lastGesture = { name: gesture, at: Date.now() };
  search.set(search.value, { gesture });
}

const subject = ({ root, where }) => JSON.stringify([toQuery(root), where || ""]);

export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;
export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

function travel(from, to) {
  if (!from.length) return;
  to.push(JSON.stringify(search.value));
  lastGesture = { name: null, at: 0 };
  search.set(JSON.parse(from.pop()));
}

export function forget() {
  [past, future] = [[], []];
  search.set(blank());
}

export const clear = () => change((it) => Object.assign(it, blank()));

/** A new search for one node. The filter stays. */
export function searchFor(node) {
  change((it) => Object.assign(it, { root: asRoot(node) }, noFeedback()));
  view.set("grid");
}

export function join(node, mode = "allOf") {
  change((it) => (it.root = joined(it.root, node, mode)));
}

export const currentQuery = () => toQuery(search.value.root);
export const isTargetSearch = () => search.value.feedback.goal === "GOAL_TARGET";
export const isBlank = () => !search.value.root.children.length && search.value.where === null && !isTargetSearch();
