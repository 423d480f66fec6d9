// The collection's images: their records and their pictures.

import { h } from "../lib/dom.js";
import { call, collectionName, send, token } from "./api.js";

export const THUMBNAIL = 320;
const BATCH = 1000;

/** Image messages by id, without the ids that are gone. */
export async function getImages(ids, abort, collection = collectionName.value) {
  const images = new Map();
  const wanted = [...new Set(ids)];
  for (let start = 0; start < wanted.length; start += BATCH) {
    const reply = await call("GetImages", { collection, ids: wanted.slice(start, start + BATCH) }, abort);
    for (const image of reply.images) images.set(image.id, image);
  }
  return images;
}

export async function getImage(id) {
  const image = (await getImages([id])).get(id);
  if (!image?.width) throw new Error(`the picture ${id} is not in this collection`);
  return image;
}

/** An <img> of a thumbnail or, without a size, of the working copy. */
export function picture(image, size, loading) {
  // A version alone would not do: another data folder may later be served at the same address.
  const v = [image.version, image.state, image.addedAt].join();
  const url = `v1/picture?${new URLSearchParams({ collection: collectionName.value, id: image.id, v, ...(size && { size }) })}`;
  const element = h("img", {
    alt: "",
    draggable: "false",
    decoding: "async",
    loading,
    onload: () => element.classList.add("loaded"),
  });
  if (token.value)
    loadWithToken(element, url).catch(() => {}); // its place stays gray, as when an <img> fails
  else element.src = url;
  return element;
}

/** An <img> cannot send a header. */
async function loadWithToken(element, url) {
  element.src = URL.createObjectURL(await (await send(url)).blob());
  element.addEventListener("load", () => URL.revokeObjectURL(element.src));
}
