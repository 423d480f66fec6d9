// Why a picture was found: how each leaf fares in it, and which pixels answer a color. Also where it is judged.

import { button, meter } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { score, sentence } from "../lib/words.js";
import { describe, isAboutColor } from "../search/describing.js";
import { currentQuery, search } from "../search/state.js";
import { traitsOf } from "../search/tree.js";
import { withBytes } from "../search/uploads.js";
import { call } from "../server/api.js";
import { veilCanvas } from "../server/arrays.js";
import { isFound, judgeButtons, thingIn } from "../views/marks.js";

export function whyFound({ image, hit }, leaves, { boxes, veil, lifetime }) {
  let explaining = null;
  const showPixels = async (at, pressed) => {
    const isOn = pressed.ariaPressed !== "true";
    for (const it of toggles) it.ariaPressed = isOn && it === pressed;
    explaining ??= call("Explain", { image: { imageId: image.id }, query: await withBytes(currentQuery()) }, lifetime);
    const evidence = (await explaining).evidence.find((it) => it.leaf === at);
    fill(veil, isOn && evidence && veilCanvas(evidence.mask));
  };
  const toggles = [];
  const line = ({ node, negated, letter, hue, at }) => {
    const match = hit.leaves[at];
    const pixels =
      isAboutColor(node) &&
      button("Show the pixels", () => showPixels(at, pixels), { look: "link", "aria-pressed": false });
    if (pixels) toggles.push(pixels);
    return h(
      "li",
      { style: { "--hue": hue } },
      h("span.letter", letter),
      h(
        "div.grow",
        h("div", sentence(describe(node))),
        h(
          "div.row",
          meter(match.score),
          h("span.hint", `${score(match.score)} · ${verdict(node, match, negated)}`),
          pixels,
        ),
      ),
    );
  };

  const judging = h("div.row");
  const drawJudging = () => {
    const box = boxes.value.at(-1);
    fill(
      judging,
      h("span.grow", box ? "Does your box fit?" : "Does it fit?"),
      judgeButtons(image.id, box ? { box } : { found: thingIn({ image, hit }, leaves)?.box }),
    );
  };
  boxes.follow(drawJudging);
  search.watch(drawJudging, lifetime);
  const lines = leaves.filter(({ at }) => hit.leaves[at]).map(line);
  return h(
    "section",
    { "aria-label": "Why it matched" },
    h("h3", `Why it scores ${score(hit.score)}`),
    h("ul.why", lines),
    judging,
  );
}

function verdict(node, match, negated) {
  if (traitsOf(node).ranks) return isFound(match) ? "close" : "distant";
  if (!isFound(match)) return negated ? "absent, as wanted" : "not found";
  return (match.mirrored ? "found mirrored" : "found") + (negated ? ", and unwanted" : "");
}
