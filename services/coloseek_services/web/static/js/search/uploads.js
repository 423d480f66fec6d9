// The pictures that the user brought or drew. The browser keeps them for this tab, under names that query text can use.

import { h } from "../lib/dom.js";
import { canvasToBlob, fromBase64, toBase64 } from "../lib/files.js";
import { shelf } from "../lib/shelves.js";
import { numbered } from "../lib/words.js";
import { call } from "../server/api.js";
import { rgbCanvas } from "../server/arrays.js";
import { replaceAll } from "./tree.js";

const SENT_WHOLE = 700_000; // characters of base64
const CUT_SIDE = 640; // the server reduces an example to this anyway

const KEPT_MILLISECONDS = 24 * 3600 * 1000; // since a tab that has the picture was last loaded

const kept = shelf("coloseek-uploads", "uploads");
const ownKeys = () => JSON.parse(sessionStorage.getItem("uploads") ?? "[]");

/** By name: {name, data (in base64), image (an <img>), width, height}. */
export const uploads = new Map();

export async function keepUpload(blob, wanted) {
  const image = await decoded(blob).catch(async () => decoded((blob = await convertedByServer(blob))));
  const data = await toBase64(blob);
  let n = 1;
  while (uploads.has(numbered(wanted, n)) && uploads.get(numbered(wanted, n)).data !== data) n++;
  const name = numbered(wanted, n);
  if (!uploads.has(name)) {
    hold(name, data, image);
    // A browser that keeps nothing can still search. After a reload the page says that the picture is gone.
    const key = await kept
      .put({ name, blob: new Blob([fromBase64(data)], { type: blob.type }), time: Date.now() })
      .catch(() => null);
    sessionStorage.setItem("uploads", JSON.stringify([...ownKeys(), key]));
  }
  return uploads.get(name);
}

const hold = (name, data, image) =>
  uploads.set(name, { name, data, image, width: image.naturalWidth, height: image.naturalHeight, cuts: new Map() });

/** Brings back this tab's pictures after a reload, and lets the browser forget the old ones of other tabs. */
export async function restoreUploads() {
  const own = ownKeys();
  const restore = async (entry) => {
    if (!own.includes(entry.key)) return Date.now() - entry.time > KEPT_MILLISECONDS && kept.remove(entry.key);
    hold(entry.name, await toBase64(entry.blob), await decoded(entry.blob));
    await kept.put({ ...entry, time: Date.now() });
  };
  await Promise.allSettled((await kept.all().catch(() => [])).map(restore));
}

/** The names of the pictures and masks that a value mentions. */
export function uploadsIn(value) {
  const names = new Set();
  JSON.stringify(value, (key, it) => {
    if (it && (key === "file" || key === "mask")) names.add(key === "file" ? it : nameOf(it));
    return it;
  });
  return [...names];
}

async function decoded(blob) {
  const image = h("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  return image;
}

/** For the formats that browsers cannot show, such as TIFF and HEIC. It also says what is wrong with any other file. */
async function convertedByServer(blob) {
  const { picture } = await call("InspectImage", { image: { data: await toBase64(blob) } });
  return canvasToBlob(rgbCanvas(picture));
}

/** The name of an upload, from the bytes that stand in for it in a parsed text. */
export const nameOf = (data) => new TextDecoder().decode(fromBase64(data));

export const isOutlined = ({ mask, polygon }) => Boolean(mask || polygon?.length);

/** The message with each upload's bytes in place of its name. */
export async function withBytes(message, { isWhole } = {}) {
  const masked = await replaceAll(message, "mask", (it) => ({
    ...it,
    mask: it.mask && uploads.get(nameOf(it.mask))?.data,
  }));
  return replaceAll(masked, "file", async ({ file, box, ...rest }) => {
    const upload = uploads.get(file);
    const isUncut = isWhole || upload.data.length <= SENT_WHOLE || isOutlined(rest) || !isInside(box, upload);
    if (isUncut) return { ...rest, box, data: upload.data };
    const key = JSON.stringify(box);
    if (!upload.cuts.has(key)) upload.cuts.set(key, cut(upload, box));
    return { ...rest, ...(await upload.cuts.get(key)) };
  });
}

/** A box that is not inside goes to the server as it is, which says what is wrong with it. */
function isInside(box, { width, height }) {
  return (
    !box ||
    Math.min(box.x, box.y, box.width - 1, box.height - 1, width - box.x - box.width, height - box.y - box.height) >= 0
  );
}

/** A large photo would be sent and decoded at every step of a slider, so only its box is sent. */
async function cut(upload, box) {
  const part = box ?? { x: 0, y: 0, width: upload.width, height: upload.height };
  const canvas = drawPart(upload.image, part, CUT_SIDE);
  const data = await toBase64(await canvasToBlob(canvas));
  return { data, box: box && { x: 0, y: 0, width: canvas.width, height: canvas.height } };
}

function drawPart(image, { x, y, width, height }, longSide) {
  const scale = Math.min(1, longSide / Math.max(width, height));
  const canvas = h("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, x, y, width, height, 0, 0, canvas.width, canvas.height);
  return canvas;
}
