// Colors to point at.

import { h } from "../lib/dom.js";

/** A name stands for all that people call by it. These only draw it. */
const EVERYDAY = {
  red: "#d8312b",
  orange: "#f08322",
  yellow: "#f5d232",
  green: "#3b9c4a",
  blue: "#2f6fd6",
  purple: "#8146b5",
  pink: "#f29bbd",
  brown: "#80522d",
  white: "#ffffff",
  gray: "#8c8c8c",
  black: "#141414",
};

/** The hex that draws a color of a query; gray for a name that the browser does not know. */
export function hexOf(color) {
  if (Object.hasOwn(EVERYDAY, color)) return EVERYDAY[color];
  const context = h("canvas").getContext("2d");
  for (const spelling of [EVERYDAY.gray, color.split(" ").at(-1), color.replaceAll(" ", "")])
    context.fillStyle = spelling;
  return context.fillStyle;
}

export function swatch(color, label, onclick, attributes) {
  return h("button.swatch", {
    type: "button",
    "aria-label": label,
    title: label,
    style: { "--color": hexOf(color) },
    onclick,
    ...attributes,
  });
}

export function colorField(label, color, onPick, attributes) {
  const oninput = (event) => onPick(event.target.value);
  return h("input.swatch", {
    type: "color",
    "aria-label": label,
    title: label,
    value: hexOf(color),
    oninput,
    ...attributes,
  });
}

/** The everyday colors and a free one. `onPick` gets the color, and whether it is still being mixed. */
export function colorPicker(chosen, onPick) {
  const mark = (color) => buttons.forEach((it) => (it.ariaPressed = it.ariaLabel === color));
  const pick = (color, isMixing) => {
    mark(color);
    onPick(color, isMixing);
  };
  const buttons = Object.keys(EVERYDAY).map((name) => swatch(name, name, () => pick(name, false)));
  mark(chosen);
  return h(
    "div.swatches",
    buttons,
    h(
      "span.any-color",
      colorField("Any other color", chosen, (hex) => pick(hex, true)),
    ),
  );
}
