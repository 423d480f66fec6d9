// The search that is being built, and its history. Everything that changes it goes through `change`.

import { signal } from "../lib/signal.js";
import { asRoot, group, joined, tidy, toQuery } from "./tree.js";

const HISTORY = 200;
const GESTURE_MILLISECONDS = 1000;

/** `marks` are the judgements on the tiles. They reach `feedback` on request, so that tiles do not jump while judged. */
export const noFeedback = () => ({ marks: [], feedback: { judgements: [], choices: [], pairs: [] } });
export const blank = () => ({ root: group(), where: null, zoom: [], expand: false, ...noFeedback() });

export const search = signal(blank());
export const view = signal("grid");
/** The picture in the viewer: {imageId}, {file} or null. */
export const opened = signal(null);

let past = [];
let future = [];
let lastGesture = { name: null, at: 0 };

/**
 * `edit` changes the search in place. Edits that follow each other under one `gesture`, such as a slider's steps, are
 * undone as one, and leave the builder's controls standing.
 */
export function change(edit, gesture) {
  const before = JSON.stringify(search.value);
  edit(search.value);
  tidy(search.value.root);
  dropOutdated(JSON.parse(before), search.value);
  publish(search.value, before, gesture);
}

/** Puts a whole search in place of this one, just as it was. */
export const reopen = (saved) => publish(saved, JSON.stringify(search.value));

function publish(now, before, gesture) {
  const continues = gesture && gesture === lastGesture.name && Date.now() - lastGesture.at < GESTURE_MILLISECONDS;
  if (!continues && before !== JSON.stringify(now)) [past, future] = [[...past.slice(-HISTORY), before], []];
  lastGesture = { name: gesture, at: Date.now() };
  search.set(now, { gesture });
}

/** What was said about one search does not pass on to the next. */
function dropOutdated(before, now) {
  const [was, is] = [before, now].map((it) => JSON.stringify(toQuery(it.root)));
  // The groups of an overview were those of the pictures that passed before.
  if (was !== is || (before.where || "") !== (now.where || "")) now.zoom = [];
  if (was === is) return;
  now.expand = false;
  const { goal, finish } = now.feedback;
  const isTarget = goal === "GOAL_TARGET";
  if (isTarget ? finish : was === "null" || is === "null") Object.assign(now, noFeedback());
  if (!isTarget && now.root.children.length) Object.assign(now.feedback, { goal, finish: false });
}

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
  if (!["overview", "map"].includes(view.value)) view.set("grid");
}

export const currentQuery = () => toQuery(search.value.root);
export const isTargetSearch = () => search.value.feedback.goal === "GOAL_TARGET";
export const isBlank = () => !search.value.root.children.length && search.value.where === null && !isTargetSearch();
