// The pictures that the user brought or drew. They stay in the page, under names that query text can use.

import { h } from "../lib/dom.js";
import { canvasToBlob, fromBase64, toBase64 } from "../lib/files.js";
import { numbered } from "../lib/words.js";
import { call } from "../server/api.js";
import { rgbCanvas } from "../server/arrays.js";
import { replaceAll } from "./tree.js";

const SENT_WHOLE = 700_000; // characters of base64
const CUT_SIDE = 640; // the server reduces an example to this anyway

/** By name: {name, data (in base64), image (an <img>), width, height}. */
export const uploads = new Map();

export async function keepUpload(blob, wanted) {
  const image = await decoded(blob).catch(async () => decoded((blob = await convertedByServer(blob))));
  const data = await toBase64(blob);
  let n = 1;
  while (uploads.has(numbered(wanted, n)) && uploads.get(numbered(wanted, n)).data !== data) n++;
  const name = numbered(wanted, n);
  uploads.set(name, { name, data, image, width: image.naturalWidth, height: image.naturalHeight, cuts: new Map() });
  return uploads.get(name);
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

/** The message with each upload's bytes in place of its name. */
export async function withBytes(message) {
  const masked = await replaceAll(message, "mask", (it) => ({ ...it, mask: uploads.get(nameOf(it.mask))?.data }));
  return replaceAll(masked, "file", async ({ file, box, ...rest }) => {
    const upload = uploads.get(file);
    const isOutlined = rest.mask || rest.polygon?.length;
    if (upload.data.length <= SENT_WHOLE || isOutlined || !isInside(box, upload)) return { ...rest, box, data: upload.data };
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
