// The examples of a leaf, and the editors of `like` and `similar`.

import { button, choice, iconButton, slider } from "../lib/controls.js";
import { h, placed } from "../lib/dom.js";
import { change } from "../search/state.js";
import { isOutlined, uploads } from "../search/uploads.js";
import { collectionName } from "../server/api.js";
import { THUMBNAIL, getImage, picture } from "../server/images.js";
import { editExample } from "../viewer/viewer.js";
import { showAdvisor } from "./advisor.js";

const LIKENESSES = { LIKENESS_UNSPECIFIED: "Both", LIKENESS_SHAPE: "Shape", LIKENESS_COLOR: "Color" };
const MAX_WEIGHT = 2;
const NO_OUTLINE = { mask: undefined, polygon: undefined };

// The panel is drawn again at every change, and its pictures should not blink.
let crops = new WeakMap();
collectionName.watch(() => (crops = new WeakMap()));

export function likeEditor({ body }) {
  const compare = (by) => change(() => (body.by = by));
  return [
    exampleRows(body.examples),
    h(
      "div.setting",
      h("span.caption", "Compare"),
      choice("Compare", LIKENESSES, body.by ?? "LIKENESS_UNSPECIFIED", compare),
    ),
  ];
}

export function similarEditor(node) {
  const { examples, unlike = [], feature, needs } = node.body;
  const words = feature || (needs ? "as advised" : "the usual way");
  return [
    exampleRows(examples),
    unlike.length > 0 && [h("h4", "Unlike"), exampleRows(unlike, { least: 0, noun: "counter-example" })],
    h(
      "div.setting",
      h("span.caption", "Compare"),
      h("span.hint.grow", words),
      button("Help me choose", () => showAdvisor(node), { look: "link" }),
    ),
  ];
}

export function exampleRows(examples, { least = 1, noun = "example" } = {}) {
  return examples.map((example, at) => {
    const name = `${noun} ${at + 1}`;
    const weight = example.weight ?? 1;
    const weigh = (value) => change(() => (example.weight = value), `weight of ${name}`);
    const range = { max: Math.max(MAX_WEIGHT, weight), step: 0.05, show: (it) => it.toFixed(2) };
    const isAlone = examples.length === 1 && least === 1;
    return h(
      "div.example",
      { class: isAlone && "alone" },
      h(
        "button.example-picture",
        { type: "button", "aria-label": `Edit ${name}`, onclick: () => editExample(examples, at) },
        crop(example),
      ),
      h(
        "div.grow",
        h("div.name", example.file ?? example.imageId),
        isOutlined(example) &&
          h(
            "div.hint",
            example.mask ? "Only what its mask leaves. " : "Only inside its outline. ",
            button("Use all of it", () => change(() => Object.assign(example, NO_OUTLINE)), { look: "link" }),
          ),
        !isAlone && slider(`Weight of ${name}`, weight, weigh, range),
      ),
      !isAlone && iconButton("close", `Remove ${name}`, () => change(() => examples.splice(at, 1))),
    );
  });
}

function crop(example) {
  if (!crops.has(example)) {
    const frame = h("span.crop");
    crops.set(example, frame);
    // If the picture is gone, the search says so.
    pictureOf(example).then(
      ([element, size]) => showPart(frame, element, size, example.box),
      () => {},
    );
  }
  return crops.get(example);
}

async function pictureOf({ file, imageId, box }) {
  if (file) return [h("img", { src: uploads.get(file).image.src, alt: "" }), uploads.get(file)];
  const image = await getImage(imageId);
  return [picture(image, box ? undefined : THUMBNAIL), image];
}

function showPart(frame, element, { width, height }, box = { x: 0, y: 0, width, height }) {
  Object.assign(element.style, placed({ x: -box.x, y: -box.y, width, height }, box));
  frame.style.setProperty("--aspect", box.width / box.height);
  frame.append(element);
}
