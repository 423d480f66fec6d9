// The controls that the whole page shares. css/controls.css draws them.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { sentence } from "./words.js";

/** `look` is "primary", "quiet" or "chip". The other options become attributes. */
export function button(label, onclick, { symbol, look, ...attributes } = {}) {
  return h(
    "button.button",
    { type: "button", class: look, onclick, ...attributes },
    symbol && icon(symbol),
    h("span", label),
  );
}

export function iconButton(symbol, label, onclick, attributes = {}) {
  return h(
    "button.icon-button",
    { type: "button", "aria-label": label, title: label, onclick, ...attributes },
    icon(symbol),
  );
}

/** One of a few, side by side. `options` maps each value to its words. */
export function choice(label, options, chosen, onChoose) {
  const entries = options instanceof Map ? [...options] : Object.entries(options);
  const buttons = entries.map(([value, words]) =>
    h("button", { type: "button", "aria-pressed": value === chosen, onclick: () => onChoose(value) }, words),
  );
  return h("div.choice", { role: "group", "aria-label": label }, buttons);
}

export function select(label, options, chosen, onChoose = () => {}) {
  const entries = options instanceof Map ? [...options] : Object.entries(options);
  return h(
    "select",
    { "aria-label": label, value: chosen, onchange: (event) => onChoose(event.target.value) },
    entries.map(([value, words]) => h("option", { value }, words)),
  );
}

/** The element has `setValue`, for a slider that another one moves. */
export function slider(label, value, onSlide, { min = 0, max = 1, step = 0.01, show = String, caption } = {}) {
  const reading = h("span.reading");
  const setValue = (now) => {
    input.value = now;
    reading.textContent = input.ariaValueText = show(now);
  };
  const oninput = () => {
    onSlide(input.valueAsNumber);
    setValue(input.valueAsNumber);
  };
  const input = h("input", { type: "range", "aria-label": label, min, max, step, oninput });
  setValue(value);
  return Object.assign(h("label.slider", caption && h("span.caption", caption), input, reading), { setValue });
}

export function checkbox(label, checked, onToggle) {
  const onchange = (event) => onToggle(event.target.checked);
  return h("label.checkbox", h("input", { type: "checkbox", "aria-label": label, checked, onchange }), label);
}

/** Enter in any of its fields submits it. */
export function form(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form.row", { onsubmit }, children);
}

export const submit = (label, look) => button(label, null, { type: "submit", look });
export const field = (label, attributes) =>
  h("input", { type: "text", "aria-label": label, placeholder: label, ...attributes });
export const meter = (share) => h("span.meter", h("span", { style: { scale: `${share} 1` } }));
export const problem = (error) => h("p.problem", { role: "alert" }, sentence(error.message));
