// Building elements. A string always becomes a text node, never markup.

const PROPERTIES = new Set(["value", "checked", "selected"]);
const FOCUSABLE = "button, input, select, textarea, summary, [tabindex]";

/** h("button.primary", {onclick}, "Search"). The attributes may be left out; false and null children are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replaces the children. The focus moves to the new control that stands for the one which had it. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && identity(document.activeElement);
  parent.replaceChildren(...shown(children));
  if (focused)
    [...parent.querySelectorAll(FOCUSABLE)].find((it) => identity(it) === focused)?.focus({ preventScroll: true });
}

const HUES = 6;
/** One of the bright colors of css/theme.css. */
export const hueOf = (at) => `var(--hue-${at % HUES})`;

const percent = (share) => `${+(100 * share).toFixed(3)}%`;

/** The style that puts an element over a box of a picture. */
export function placed(box, { width, height }) {
  return {
    left: percent(box.x / width),
    top: percent(box.y / height),
    width: percent(box.width / width),
    height: percent(box.height / height),
  };
}

/** Whether a key press is meant for a field, and so is no shortcut. */
export const isTyping = (event) => event.target.matches?.("textarea, select, input:not([type=range], [type=checkbox])");

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.append(...shown(rest));
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (PROPERTIES.has(name)) element[name] = value;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return element;
}

const shown = (children) => children.flat(Infinity).filter((it) => it || it === 0);
const identity = (control) =>
  `${control.closest("[data-key]")?.dataset.key} ${control.ariaLabel ?? control.textContent}`;
