// One screen of the search for a remembered picture.

import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { foundTarget, pickClosest } from "../search/feedback.js";
import { results } from "../search/results.js";
import { THUMBNAIL, picture } from "../server/images.js";

export function targetScreen({ items, reply: { learned } }) {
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
  const left = learned.candidates ? ` · about ${count(Math.round(learned.candidates), "candidate")} left` : "";
  return h(
    "section.target",
    h(
      "div.row",
      h(
        "div.grow",
        h("h2", "Which is closest to the one that you remember?"),
        h("p.hint", { role: "status" }, `Screen ${learned.statistics.choices + 1}${left}`),
      ),
      button("None is close", () => pick("")),
    ),
    h("div.screen", items.map(candidate)),
  );
}
