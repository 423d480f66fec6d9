// uint8 Array messages as canvases.

import { h } from "../lib/dom.js";
import { fromBase64 } from "../lib/files.js";

const VEIL = 0.82;

/** Of the shape (height, width, 3). */
export const rgbCanvas = (array) =>
  paint(array, (bytes, at) => [bytes[3 * at], bytes[3 * at + 1], bytes[3 * at + 2], 255]);

/** Of the shape (height, width): dark where the mask is 0, and clear where it is 255. */
export const veilCanvas = (array) => paint(array, (bytes, at) => [12, 14, 16, VEIL * (255 - bytes[at])]);

function paint(array, colorAt) {
  const [height, width] = array.shape.map(Number);
  const bytes = fromBase64(array.data);
  const pixels = new ImageData(width, height);
  for (let at = 0; at < width * height; at++) pixels.data.set(colorAt(bytes, at), 4 * at);
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
