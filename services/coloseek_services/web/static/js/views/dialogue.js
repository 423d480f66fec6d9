// The two sides of relevance feedback: what the user has said, and what the server has learned from it.

import { button, meter } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, share } from "../lib/words.js";
import { hasNewMarks, refine } from "../search/feedback.js";
import { change, currentQuery, isTargetSearch, noFeedback, search, undo, view } from "../search/state.js";

export function feedbackBar(lifetime) {
  const bar = h("div.feedback-bar", { role: "region", "aria-label": "Feedback" });
  search.follow(({ marks, feedback }) => {
    const good = marks.filter((it) => it.level > 0).length;
    const bad = marks.length - good;
    bar.hidden =
      !(marks.length || hasNewMarks() || feedback.pairs.length) ||
      !currentQuery() ||
      isTargetSearch() ||
      view.value !== "grid";
    const said = [
      good && `${good} right`,
      bad && `${bad} wrong`,
      feedback.pairs.length && count(feedback.pairs.length, "pair"),
    ];
    fill(
      bar,
      h("span", said.filter(Boolean).join(" · ") || "No judgements"),
      button("Undo", undo, { look: "quiet" }),
      button("Forget", () => change((it) => Object.assign(it, noFeedback())), {
        look: "quiet",
        title: "Forget all feedback",
      }),
      hasNewMarks() && button("Refine", () => refine(), { look: "primary" }),
      !hasNewMarks() &&
        !feedback.finish &&
        button("Finish", () => refine(true), { title: "End the search and show its outcome" }),
    );
  }, lifetime);
  return bar;
}

export function learnedNote({ reply: { learned }, feedback, isFinished, target }) {
  if (!learned) return null;
  const { relevant, irrelevant, pairs, seen } = learned.statistics;
  const course = [
    `${count(seen, "picture")} seen`,
    relevant && `${relevant} right`,
    irrelevant && `${irrelevant} wrong`,
    feedback.choices.length && count(feedback.choices.length, "screen"),
    pairs && count(pairs, "pair"),
  ];
  return h(
    "section.learned",
    { "aria-label": "What was learned" },
    h(
      "div.grow",
      isFinished && h("h2", "The outcome"),
      h("p", target ? `You found it: ${target}` : learned.summary),
      h("p.hint", course.filter(Boolean).join(" · ")),
    ),
    weightMeters(learned.weights),
  );
}

/** How much color, texture and so on count, unless they count alike. */
export function weightMeters(weights) {
  const entries = Object.entries(weights).sort();
  const total = entries.reduce((sum, [, weight]) => sum + weight, 0);
  return (
    entries.some(([, weight]) => weight !== entries[0][1]) &&
    h(
      "dl.weights",
      entries.map(([name, weight]) => [h("dt", name), h("dd", meter(weight / total), share(weight / total))]),
    )
  );
}
