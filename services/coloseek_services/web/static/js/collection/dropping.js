// Files that are dropped on the page or pasted into it.

import { confirmed } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { count } from "../lib/words.js";
import { openSearchFile } from "../search/saving.js";
import { collectionName } from "../server/api.js";
import { viewUpload } from "../viewer/viewer.js";
import { addFiles, refuse } from "./adding.js";
import { mayWrite, status, untilOpen } from "./status.js";

const PICTURE_NAME = /\.(jpe?g|jpe|jfif|png|gif|webp|avif|bmp|tiff?|hei[cf]|pdf)$/i;
const PICTURE_START = /^(\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|....ftyp(avif|hei[cx]|mif1))/s;
const DOCUMENT_START = /^(II[*+]\0|MM\0[*+]|%PDF)/; // a camera's raw files begin so too, but have an extension
const HIDDEN_NAME = /^(\.|__MACOSX$|@eaDir$|thumbs\.db$|desktop\.ini$)/i;

const canSearch = () => status.value?.images > 0;
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

export function dropZones() {
  const zone = (symbol, title, detail) => h("div.drop-zone", icon(symbol), h("strong", title), h("span", detail));
  const searching = zone("search", "Search with it", "The picture is not stored");
  const adding = zone("add", "Add to the collection", "Pictures or whole folders");
  const overlay = h("div.dropping", { popover: "manual" }, searching, adding);

  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    document.querySelector("dialog[open]")?.close(); // which would keep the zones out of reach
    searching.hidden = !canSearch() || event.dataTransfer.items.length > 1;
    adding.hidden = !mayWrite();
    for (const it of [searching, adding]) it.classList.toggle("over", it.contains(event.target));
    overlay.togglePopover(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || overlay.togglePopover(false));
  addEventListener("drop", async (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    overlay.togglePopover(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = await Promise.all(items.map(filesOf));
    await receive(found.flat(), { toAdd: adding.contains(event.target) });
  });
  addEventListener("paste", (event) => {
    const entries = [...event.clipboardData.files].map((file) => ({ file, id: file.name }));
    if (!entries.length) return;
    event.preventDefault();
    return receive(entries, { isPasted: true });
  });
  return overlay;
}

/** An entry without a file is one of a folder that holds no picture. */
async function receive(entries, { toAdd, isPasted }) {
  if (!entries.length) throw new Error("there are no files in that folder");
  await untilOpen(); // what becomes of a picture depends on the collection and the token
  const [{ file, id }] = entries;
  const isAlone = entries.length === 1 && id === file?.name;
  if (isAlone && id.endsWith(".json")) return openSearchFile(file);
  if (isAlone && !toAdd && canSearch()) return viewUpload(file);
  if (!mayWrite()) throw new Error("your token cannot add pictures; bring a single one to search with it");
  const explanation = `This stores ${count(entries.length, "picture")} in “${collectionName.value}”.`;
  if (isPasted && !(await confirmed("Add to the collection?", explanation, "Add"))) return;
  refuse(
    entries.filter((it) => !it.file).map((it) => ({ ...it, message: "it is no kind of picture that can be read" })),
  );
  if (entries.some((it) => it.file)) await addFiles(entries.filter((it) => it.file));
}

async function isPicture(file) {
  if (PICTURE_NAME.test(file.name)) return true;
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 12).arrayBuffer()));
  return PICTURE_START.test(start) || (!file.name.includes(".") && DOCUMENT_START.test(start));
}

function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesBelow(entry) : [{ file, id: file.name }];
}

async function filesBelow(folder) {
  const reader = folder.createReader();
  const found = [];
  for (let entries; (entries = await new Promise(reader.readEntries.bind(reader))).length;) {
    for (const entry of entries.filter((it) => !HIDDEN_NAME.test(it.name))) {
      if (entry.isDirectory) found.push(await filesBelow(entry));
      else {
        const file = await new Promise(entry.file.bind(entry));
        found.push({ file: (await isPicture(file)) ? file : undefined, id: entry.fullPath.slice(1) });
      }
    }
  }
  return found.flat();
}
