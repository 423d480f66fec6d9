// Files that are dropped on the page or pasted into it.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { openSearchFile } from "../search/saving.js";
import { viewUpload } from "../viewer/viewer.js";
import { addFiles } from "./adding.js";
import { status } from "./status.js";

const PICTURE_NAME = /^[^.].*\.(jpe?g|jfif|png|gif|webp|avif|bmp|tiff?|hei[cf]|pdf)$/i;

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
    await receive(found.flat(), adding.contains(event.target));
  });
  addEventListener("paste", (event) => {
    const files = [...event.clipboardData.files];
    if (files.length) event.preventDefault();
    return (
      files.length &&
      receive(
        files.map((file) => ({ file, id: file.name })),
        false,
      )
    );
  });
  return overlay;
}

function receive(entries, toAdd) {
  if (!entries.length) throw new Error("there are no pictures in that folder");
  const [{ file }] = entries;
  if (entries.length === 1 && file.name.endsWith(".json")) return openSearchFile(file);
  return toAdd || entries.length > 1 || !canSearch() ? addFiles(entries) : viewUpload(file);
}

function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? picturesBelow(entry) : [{ file, id: file.name }];
}

async function picturesBelow(folder) {
  const reader = folder.createReader();
  const found = [];
  for (let entries; (entries = await new Promise(reader.readEntries.bind(reader))).length;) {
    for (const entry of entries) {
      if (entry.isDirectory && !entry.name.startsWith(".")) found.push(await picturesBelow(entry));
      if (entry.isFile && PICTURE_NAME.test(entry.name)) {
        found.push({ file: await new Promise(entry.file.bind(entry)), id: entry.fullPath.slice(1) });
      }
    }
  }
  return found.flat();
}
