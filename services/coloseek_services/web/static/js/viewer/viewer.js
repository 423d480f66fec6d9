// One picture, large: to draw boxes on, to search with, and to see why it was found.

import { choice, iconButton } from "../lib/controls.js";
import { showModal } from "../lib/dialogs.js";
import { fill, h, isTyping } from "../lib/dom.js";
import { signal } from "../lib/signal.js";
import { results } from "../search/results.js";
import { keepUpload, uploads } from "../search/uploads.js";
import { getImage, picture } from "../server/images.js";
import { hitBoxes } from "../views/marks.js";
import { searchActions } from "./actions.js";
import { boxEditor } from "./boxes.js";
import { facts } from "./facts.js";
import { whyFound } from "./why.js";

const TOOLS = new Map([
  ["free", "Free box"],
  ["32", "32"],
  ["64", "64"],
  ["128", "128"],
  ["global", "Global"],
]);

/** An item of the grid: {image, hit}. */
export const viewResult = (item) => open({ item });

export async function viewUpload(file) {
  open({ upload: await keepUpload(file, file.name) });
}

export async function editExample(examples, at) {
  const { file, imageId } = examples[at];
  open({
    editing: { examples, at },
    ...(file ? { upload: uploads.get(file) } : { item: { image: await getImage(imageId) } }),
  });
}

function open(subject) {
  document.querySelector("dialog.viewer")?.close();
  const dialog = showModal(h("dialog.viewer", { "aria-label": "Picture" }));
  let lifetime = new AbortController();
  dialog.addEventListener("close", () => lifetime.abort());
  const show = (next) => {
    lifetime.abort();
    lifetime = new AbortController();
    dialog.replaceChildren(page(next, { show, close: () => dialog.close(), lifetime: lifetime.signal }));
    dialog.firstChild.focus();
  };
  show(subject);
}

function page({ item, upload, editing }, { show, close, lifetime }) {
  const size = upload ?? item.image;
  const source = upload ? { file: upload.name } : { imageId: item.image.id };
  const { items, leaves } = results.value;
  const tool = signal("free");
  const boxes = signal([editing?.examples[editing.at].box].filter(Boolean));
  const editor = boxEditor(size, boxes.value, tool, () => boxes.set(editor.boxes()));

  const veil = h("div.veil");
  const frame = h(
    "div.frame",
    { style: { "--aspect": size.width / size.height } },
    upload ? h("img", { src: upload.image.src, alt: "" }) : picture(item.image),
    veil,
    item?.hit && hitBoxes(item, leaves),
    editor.layer,
  );
  const at = editing ? -1 : items.findIndex((it) => it.image.id === item?.image.id && it.hit === item.hit);
  const neighbors = [-1, 1].map((step) => at >= 0 && items[at + step]);
  const [previous, next] = neighbors.map((it) => it && (() => show({ item: it })));
  const actions = searchActions({ source, boxes, tool, editing, close });

  const onkeydown = (event) => {
    if (isTyping(event) || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const keys = {
      ArrowLeft: previous,
      ArrowRight: next,
      b: editor.addInMiddle,
      Enter: !event.target.closest("button") && actions.search,
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  return h(
    "div.viewer-page",
    { tabindex: -1, onkeydown },
    h("header", h("h2.name.grow", upload?.name ?? item.image.id), iconButton("close", "Close", close)),
    h(
      "div.easel",
      h("div.canvas", frame),
      previous && iconButton("previous", "Previous picture", previous, { class: "step previous" }),
      next && iconButton("next", "Next picture", next, { class: "step next" }),
      toolPicker(tool, editor),
    ),
    h(
      "div.viewer-side",
      actions.element,
      item?.hit && whyFound(item, leaves, { boxes, veil, lifetime }),
      facts(item?.image, source, { boxes, close, lifetime }),
    ),
  );
}

function toolPicker(tool, editor) {
  const holder = h("div.tools", { title: "A box of any shape, or a square window of one of the paper's four sizes" });
  const choose = (kind) => {
    tool.set(kind);
    if (kind !== "global") return;
    editor.addInMiddle(); // it has only one place
    tool.set("free");
  };
  tool.follow((chosen) => fill(holder, choice("Box or window", TOOLS, chosen, choose)));
  return holder;
}
