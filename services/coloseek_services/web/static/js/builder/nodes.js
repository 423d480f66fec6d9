// The cards of leaves and groups, with the operators that apply to any of them.

import { button, field, iconButton, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/words.js";
import { change } from "../search/state.js";
import {
  RELATIONS,
  canRelate,
  group,
  hasPlace,
  isRedundant,
  isRelation,
  isUnit,
  traitsOf,
  ungrouped,
} from "../search/tree.js";
import { colorEditor } from "./color.js";
import { likeEditor, similarEditor } from "./examples.js";
import { labelEditor } from "./label.js";
import { paletteEditor } from "./palette.js";
import { patternEditor } from "./pattern.js";
import { partPicker } from "./place.js";
import { sketchEditor } from "./sketch.js";

const EDITORS = {
  like: likeEditor,
  pattern: patternEditor,
  similar: similarEditor,
  hasColor: colorEditor,
  palette: paletteEditor,
  sketch: sketchEditor,
  hasLabel: labelEditor,
};
const AXES = new Map([
  ["90", "left and right"],
  ["0", "top and bottom"],
  ["45", "across /"],
  ["135", "across \\"],
]);

/** `context` has the leaves' `letters`, the drawing's `lifetime`, the node's `parent` and whether it is `inUnit`. */
export const nodeCard = (node, context) => (node.children ? groupCard : leafCard)(node, context);

function leafCard(node, context) {
  const { title } = traitsOf(node);
  const heading = h("header", letter(node, context), h("h3.grow", title), operators(node, context));
  const attributes = { "data-key": node.key, "aria-label": title, tabindex: -1, class: node.negated && "negated" };
  return h("section.card", attributes, heading, (EDITORS[node.kind] ?? plainEditor)(node, context), modifiers(node));
}

/** For a kind that has no editor of its own: a field for each number and given text in its message. */
function plainEditor({ body }) {
  const entry = ([name, value]) => {
    const isNumber = typeof value === "number";
    const onchange = ({ target }) => change(() => (body[name] = isNumber ? Number(target.value) : target.value));
    const words = sentence(name.replace(/[A-Z]/g, (it) => ` ${it.toLowerCase()}`));
    const input = field(words, { type: isNumber ? "number" : "text", step: "any", value, onchange });
    return h("label.setting", h("span.caption", words), input);
  };
  return Object.entries(body)
    .filter(([, value]) => ["number", "string"].includes(typeof value) && value !== "")
    .map(entry);
}

function groupCard(node, context) {
  const inner = { ...context, parent: node, inUnit: context.inUnit || isUnit(node) };
  const cards = node.children.map((child, at) => [at > 0 && joint(node, at), nodeCard(child, inner)]);
  if (isRedundant(node)) return cards;
  const heading = h("header", letter(node, context), modePicker(node, context), operators(node, context));
  return h("div.group", { "data-key": node.key, class: context.parent && "nested" }, heading, modifiers(node), cards);
}

function letter(node, { letters }) {
  const found = letters.get(node);
  return found && h("span.letter", { style: { "--hue": found.hue } }, found.letter);
}

function modePicker(node, { inUnit }) {
  const options = new Map();
  if (!(inUnit || node.part) || node.children.length === 1) {
    options.set("allOf", "All of these").set("anyOf", "Any of these");
    for (let count = 1; count <= node.children.length; count++) {
      const isUseful = count > 1 && count < node.children.length;
      if (isUseful || (node.mode === "atLeast" && count === node.count))
        options.set(`atLeast ${count}`, `At least ${count}`);
    }
  }
  if (canRelate(node) || isRelation(node))
    for (const [mode, words] of Object.entries(RELATIONS)) options.set(mode, sentence(words));
  const choose = (value) => {
    const [mode, count = 1] = value.split(" ");
    change(() => Object.assign(node, { mode, count: Number(count) }));
  };
  return h(
    "div.grow",
    select("How they combine", options, node.mode === "atLeast" ? `atLeast ${node.count}` : node.mode, choose),
  );
}

/** Between two neighbors: their operator, and a button that brackets them. */
function joint(node, at) {
  if (isRelation(node)) return h("div.joint", h("span", RELATIONS[node.mode]));
  const other = node.mode === "anyOf" ? "allOf" : "anyOf";
  const bracket = () =>
    change(() => node.children.splice(at - 1, 2, group(node.mode, node.children.slice(at - 1, at + 1))));
  const word = { allOf: "AND", anyOf: "OR" }[node.mode];
  return h(
    "div.joint",
    { "data-key": `${node.key}.${at}` },
    word &&
      button(word, () => change(() => (node.mode = other)), { look: "operator", title: "Switch between AND and OR" }),
    word && node.children.length > 2 && iconButton("bracket", "Group these two", bracket),
  );
}

function operators(node, { parent, inUnit }) {
  const toggle = (words, title, isOn, edit) =>
    button(words, () => change(edit), { look: "operator", title, "aria-pressed": isOn });
  const isMirrored = node.mirror !== undefined;
  const replaceBy = (...nodes) => change(() => parent.children.splice(parent.children.indexOf(node), 1, ...nodes));
  const canMirror = isMirrored || node.children || traitsOf(node).mirrors || node.part;
  return h(
    "div.row.tight.unbroken",
    !inUnit && toggle("NOT", "Pictures without this", Boolean(node.negated), () => (node.negated = !node.negated)),
    !inUnit &&
      canMirror &&
      toggle("MIRROR", "Its mirror image too", isMirrored, () => (node.mirror = isMirrored ? undefined : 90)),
    parent &&
      node.children &&
      ungrouped(node, parent) &&
      iconButton("bracket", "Ungroup", () => replaceBy(...ungrouped(node, parent))),
    parent && iconButton("close", "Remove", () => replaceBy()),
  );
}

function modifiers(node) {
  const angle = String(node.mirror);
  const axes = AXES.has(angle) ? AXES : new Map([...AXES, [angle, `about an axis at ${angle}°`]]);
  const setAxis = (value) => change(() => (node.mirror = Number(value)));
  return [
    hasPlace(node) && (node.kind || node.part) && partPicker(node),
    node.mirror !== undefined &&
      h("label.setting", h("span.caption", "Mirrored"), select("Mirror axis", axes, angle, setAxis)),
  ];
}
