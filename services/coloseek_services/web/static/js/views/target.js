// One screen of the search for a remembered picture.

import { status } from "../collection/status.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { foundTarget, pickClosest } from "../search/feedback.js";
import { results } from "../search/results.js";
import { THUMBNAIL, picture } from "../server/images.js";

export function targetScreen({ items, feedback, reply: { learned } }) {
  const shown = items.map(({ image }) => image.id);
  const pick = (id) => results.value.loading || pickClosest(shown, id); // a double click is one answer
  const candidate = ({ image }, at) =>
    h(
      "div.tile",
      { "data-key": at },
      h(
        "button.tile-open",
        { type: "button", "aria-label": "Closest", title: image.id, onclick: () => pick(image.id) },
        picture(image, THUMBNAIL),
      ),
      button("This is it", () => foundTarget(image.id), { symbol: "yes", look: "tile-found" }),
    );
  const candidates = Math.min(status.value.images, Math.round(learned.candidates)); // an estimate, from a sample
  const left = candidates ? ` · about ${count(candidates, "candidate")} left` : "";
  return h(
    "section.target",
    h(
      "div.row",
      h(
        "div.grow",
        h("h2", "Which is closest to the one that you remember?"),
        h("p.hint", { role: "status" }, `Screen ${feedback.choices.length + 1}${left}`),
      ),
      button("None is close", () => pick("")),
    ),
    h("div.screen", items.map(candidate)),
  );
}
