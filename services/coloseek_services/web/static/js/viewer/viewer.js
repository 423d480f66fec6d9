// One picture, large: to draw boxes on, to search with, and to see why it was found.

import { choice, iconButton } from "../lib/controls.js";
import { showModal } from "../lib/dialogs.js";
import { fill, h, isTyping, svg } from "../lib/dom.js";
import { signal } from "../lib/signal.js";
import { results, showsResults } from "../search/results.js";
import { opened } from "../search/state.js";
import { keepUpload, uploads } from "../search/uploads.js";
import { getImage, picture } from "../server/images.js";
import { hitBoxes } from "../views/marks.js";
import { searchActions } from "./actions.js";
import { boxEditor } from "./boxes.js";
import { facts } from "./facts.js";
import { identifying } from "./identifying.js";
import { whyFound } from "./why.js";
import { zooming } from "./zoom.js";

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

/** For a step of the history: shows {imageId} or {file}, or nothing. */
export async function showPicture(source) {
  const before = current;
  current = null;
  before?.close();
  opened.set(source);
  if (!source) return;
  if (source.file) return open({ upload: uploads.get(source.file) });
  if (showsResults()) await new Promise((resolve) => results.follow((now) => now.loading || resolve()));
  const listed = showsResults() && results.value.items.find((it) => it.image.id === source.imageId);
  try {
    const item = listed || { image: await getImage(source.imageId) };
    if (opened.value === source) open({ item });
  } finally {
    if (opened.value === source) opened.set(null);
  }
}

let current = null; // the dialog

function open(subject) {
  current?.close();
  const dialog = (current = showModal(h("dialog.viewer", { "aria-label": "Picture" })));
  let lifetime = new AbortController();
  const close = () => {
    lifetime.abort();
    dialog.close();
    if (current !== dialog) return;
    current = null;
    opened.set(null);
  };
  dialog.addEventListener("close", close);
  const show = (next) => {
    if (!dialog.open) return;
    lifetime.abort();
    lifetime = new AbortController();
    opened.set(sourceOf(next));
    dialog.replaceChildren(page(next, { show, close, lifetime: lifetime.signal }));
    dialog.firstChild.focus();
  };
  show(subject);
}

const sourceOf = ({ item, upload }) => (upload ? { file: upload.name } : { imageId: item.image.id });

/** What shows the picture before this one in the grid, and the one after, which may be on the next page. */
function neighborsOf(item, show) {
  const { items, more } = results.value;
  const at = showsResults() ? items.findIndex((it) => it.image.id === item?.image.id) : -1;
  const showing = (step) => items[at + step] && (() => show({ item: items[at + step] }));
  const fetching = async () => {
    await results.value.more?.();
    if (results.value.items[at + 1]) show({ item: results.value.items[at + 1] });
  };
  return at < 0 ? [] : [showing(-1), showing(1) ?? (more && fetching)];
}

const outline = (corners, { width, height }) =>
  svg(
    "svg.boxes",
    { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true },
    svg("polygon", { points: corners.map((it) => `${it.x},${it.y}`).join(" ") }),
  );

function page({ item, upload, editing }, { show, close, lifetime }) {
  const size = upload ?? item.image;
  const source = sourceOf({ item, upload });
  const { leaves } = results.value;
  const example = editing?.examples[editing.at];
  const tool = signal("free");
  const boxes = signal([example?.box].filter(Boolean));
  const canvas = h("div.canvas");
  const editor = boxEditor(size, boxes.value, tool, canvas, () => boxes.set(editor.boxes()));

  const [veil, names, sightings] = [h("div.veil"), h("div.names"), h("div.names.sightings")];
  const frame = h(
    "div.frame",
    { style: { "--aspect": size.width / size.height } },
    upload ? h("img", { src: upload.image.src, alt: "" }) : picture(item.image),
    veil,
    names,
    sightings,
    item?.hit && hitBoxes(item, leaves),
    example?.polygon?.length > 0 && outline(example.polygon, size),
    editor.layer,
  );
  canvas.append(frame);
  const zoom = zooming(canvas, frame);
  const [previous, next] = editing ? [] : neighborsOf(item, show);
  const actions = searchActions({ source, boxes, tool, editing, close });

  const onkeydown = (event) => {
    if (isTyping(event) || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const keys = {
      ArrowLeft: previous,
      ArrowRight: next,
      ...zoom.keys,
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
      canvas,
      previous && iconButton("previous", "Previous picture", previous, { class: "step previous" }),
      next && iconButton("next", "Next picture", next, { class: "step next" }),
      h("div.row.easel-tools", toolPicker(tool, editor), zoom.element),
    ),
    h(
      "div.viewer-side",
      actions.element,
      item?.hit && whyFound(item, leaves, { boxes, veil, lifetime }),
      !editing && identifying(source, size, sightings, { show, lifetime }),
      facts(item?.image, source, { boxes, names, close, lifetime }),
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
