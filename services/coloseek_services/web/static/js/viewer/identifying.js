// Which of the collection's pictures show in this one.

import { button, problem } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, score } from "../lib/words.js";
import { withBytes } from "../search/uploads.js";
import { call } from "../server/api.js";
import { THUMBNAIL, getImages, picture } from "../server/images.js";
import { isFound } from "../views/marks.js";
import { namedBox } from "./labels.js";

/** The names are drawn in `layer`, on a picture of this `size`. */
export function identifying(source, size, layer, { show, lifetime }) {
  const answer = h("div.why", { role: "status" });
  const identify = async () => {
    // An upload that is sent whole keeps its size, which the boxes refer to.
    const { hits, notes } = await call("Identify", { photo: await withBytes(source, { isWhole: true }) }, lifetime);
    const images = await getImages(
      hits.map((it) => it.imageId),
      lifetime,
    );
    const sure = hits.filter(isFound);
    const line = ({ imageId, score: value, occurrences }) =>
      h(
        "button.sighting",
        { type: "button", onclick: () => show({ item: { image: images.get(imageId) } }) },
        picture(images.get(imageId), THUMBNAIL),
        h("span.name.grow", imageId),
        h("span.hint", occurrences.length > 1 && `${occurrences.length} times · `, score(value)),
      );
    const verdict = sure.length
      ? `It shows ${count(sure.length, "picture")} of the collection.`
      : "Nothing of the collection is seen for sure.";
    fill(
      answer,
      h("p.hint", [verdict, !sure.length && hits.length && "These come closest.", ...notes].filter(Boolean).join(" ")),
      hits.filter((it) => images.has(it.imageId)).map(line),
    );
    fill(
      layer,
      sure.flatMap((it) => it.occurrences).map((it) => namedBox(it.imageId.split("/").at(-1), it.box, size)),
    );
  };
  const ask = async () => {
    fill(answer, h("p.hint", "Looking…"));
    await identify().catch((error) => fill(answer, problem(error)));
  };
  return h(
    "section",
    { "aria-label": "What is in this picture" },
    button("What is in this picture?", ask, { symbol: "target" }),
    answer,
  );
}
