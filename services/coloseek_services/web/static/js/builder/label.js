// The editor of `has_label`.

import { edition } from "../collection/status.js";
import { select, slider } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { number, share } from "../lib/words.js";
import { change } from "../search/state.js";
import { call } from "../server/api.js";

let known = [];

export function labelEditor({ key, body }, { lifetime }) {
  const holder = h("div");
  const draw = () => {
    const options = new Map([
      [body.name, body.name || "Choose a label…"],
      ...known.map((it) => [it.name, `${it.name} (${number(it.images)})`]),
    ]);
    const choose = (name) => change(() => (body.name = name));
    const nothing = h("p.hint", "No picture has a label yet. Open one to give it a label.");
    fill(holder, known.length || body.name ? select("Label", options, body.name, choose) : nothing);
  };
  draw();
  edition.follow(async () => {
    const { labels } = await call("ListLabels", {}, lifetime);
    if (JSON.stringify(labels) !== JSON.stringify(known)) draw((known = labels));
  }, lifetime);
  const demand = (it) => change(() => (body.minProbability = it === 0.5 ? undefined : it), `probability ${key}`);
  return [
    holder,
    slider("Least probability", body.minProbability ?? 0.5, demand, {
      min: 0.05,
      step: 0.05,
      caption: "Sure to",
      show: share,
    }),
  ];
}
