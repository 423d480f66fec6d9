// What the user says about the results.

import { change, search, view } from "./state.js";
import { leavesOf, traitsOf } from "./tree.js";

export const LEVELS = [
  { level: -2, symbol: "close", words: "Quite wrong" },
  { level: -1, symbol: "less", words: "Not really" },
  { level: 1, symbol: "yes", words: "Close" },
  { level: 2, symbol: "heart", words: "Just right" },
];

const isOf = (imageId, box) => (mark) => mark.imageId === imageId && JSON.stringify(mark.box) === JSON.stringify(box);

export const levelOf = (imageId, box) => search.value.marks.find(isOf(imageId, box))?.level ?? 0;
export const hasNewMarks = () =>
  JSON.stringify(search.value.marks) !== JSON.stringify(search.value.feedback.judgements);

/** Judges a `box` that the user drew, or else the picture with what was `found` in it. Level 0 takes it back. */
export function judge(imageId, level, { box, found }) {
  change((it) => {
    it.marks = it.marks.filter((mark) => !isOf(imageId, box)(mark));
    if (level) it.marks.push({ imageId, level, box, found });
  });
}

export function refine(finish = false) {
  change((it) => Object.assign(it.feedback, { judgements: structuredClone(it.marks), finish }));
}

export function setGoal(goal) {
  change((it) => Object.assign(it.feedback, { goal: goal || undefined, choices: [], finish: false }));
  view.set("grid");
}

/** In target search. Without `closest`, it says only that none of them is the target. */
export const pickClosest = (shown, closest = "") => change((it) => it.feedback.choices.push({ shown, closest }));

export function foundTarget(imageId) {
  change((it) => {
    it.marks = [...it.marks.filter((mark) => mark.imageId !== imageId), { imageId, level: 2 }];
    Object.assign(it.feedback, { judgements: structuredClone(it.marks), finish: true });
  });
}

export const addPair = (first, second, apart) => change((it) => it.feedback.pairs.push({ first, second, apart }));

/** The Feedback message, or undefined while nothing has been said. */
export function currentFeedback() {
  const { feedback } = search.value;
  const { goal, judgements, choices, pairs } = feedback;
  if (!(goal || judgements.length || choices.length || pairs.length)) return undefined;
  const aboutPlaces = isObjectSearch();
  return {
    ...feedback,
    judgements: judgements.map(({ found, box, ...it }) => ({ ...it, box: box ?? (aboutPlaces ? found : undefined) })),
  };
}

/** As the server decides it. */
function isObjectSearch() {
  const { root, feedback } = search.value;
  if (feedback.goal || feedback.pairs.length) return feedback.goal === "GOAL_OBJECT";
  const wanted = leavesOf(root)
    .filter((it) => !it.negated)
    .map((it) => traitsOf(it.node).role);
  return wanted.includes("thing") && !wanted.includes("look");
}
