// Files on their way into the page and out of it.

import { h } from "./dom.js";

export const PICTURE_TYPES = "image/*,.heic,.heif,.tif,.tiff,.pdf";

export function chooseFiles(accept, multiple = false) {
  return new Promise((resolve) => {
    h("input", { type: "file", accept, multiple, onchange: (event) => resolve([...event.target.files]) }).click();
  });
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function toBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(blob.size ? reader.result.slice(reader.result.lastIndexOf(",") + 1) : "");
    reader.onerror = () => reject(new Error(`cannot read ${blob.name}`));
    reader.readAsDataURL(blob);
  });
}

export const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
export const canvasToBlob = (canvas, ...format) => new Promise((resolve) => canvas.toBlob(resolve, ...format));
