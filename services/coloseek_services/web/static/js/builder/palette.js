// The editor of `palette`: colors with shares.

import { button, iconButton, slider } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { share } from "../lib/words.js";
import { change } from "../search/state.js";
import { colorField, hexOf } from "./swatches.js";

const MOST_COLORS = 16;
const NEW_COLORS = ["#4c8a3f", "#c8412f", "#f2efe6", "#2a2a2e", "#e8a33c", "#7a5aa6"];

export function paletteEditor({ key, body: { swatches } }) {
  const bar = h("div.palette-bar");
  const total = () => swatches.reduce((sum, it) => sum + it.share, 0) || 1;
  const max = Math.max(1, ...swatches.map((it) => it.share));
  const showShares = () => {
    fill(
      bar,
      swatches.map((it) => h("span", { style: { "--color": hexOf(it.color), flex: it.share / total() } })),
    );
    sliders.forEach((it, at) => it.setValue(swatches[at].share));
  };
  const edit = (swatch, values) => {
    change(() => Object.assign(swatch, values), `palette ${key}`);
    showShares();
  };
  const sliders = swatches.map((swatch, at) =>
    slider(`Share of color ${at + 1}`, swatch.share, (it) => edit(swatch, { share: it }), {
      max,
      show: (it) => share(it / total()),
    }),
  );
  const rows = swatches.map((swatch, at) =>
    h(
      "div.row.unbroken",
      colorField(`Color ${at + 1}`, swatch.color, (color) => edit(swatch, { color })),
      sliders[at],
      swatches.length > 1 && iconButton("close", `Remove color ${at + 1}`, () => change(() => swatches.splice(at, 1))),
    ),
  );
  const add = () =>
    change(() => swatches.push({ color: NEW_COLORS[swatches.length % NEW_COLORS.length], share: 0.3 * max }));
  showShares();
  return [bar, rows, swatches.length < MOST_COLORS && h("div", button("Add a color", add, { look: "link" }))];
}
