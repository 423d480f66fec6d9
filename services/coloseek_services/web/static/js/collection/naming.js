// Which id each new file gets, and whether it is needed at all.

import { decision } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count, numbered } from "../lib/words.js";
import { getImages } from "../server/images.js";

const LOOKED_AT = 3; // of a name's numbered forms at least, since a copy may outlast the picture whose name it had

export const fingerprint = (file) => `${file.size} ${file.lastModified}`;

export const heldUnder = (collection, ids) =>
  getImages(ids, undefined, collection).catch((error) => {
    if (error.reason === "NOT_FOUND") return new Map();
    throw error;
  });

/**
 * `named` has the {id, file} to send, each with the `version` that its id has now, and whether it `replaces` that or
 * `isRenamed`. `known` and `skipped` count the others.
 */
export async function withIds(collection, entries) {
  const places = (await placesOf(collection, entries)).filter((it) => !it.isKnown);
  const clashes = places.filter((it) => it.holder);
  const answer = clashes.length > 0 && (await askAbout(clashes));
  const named = places
    .filter((it) => !it.holder || answer === "replace" || answer === "both")
    .map(({ id, file, holder, freeId, freeVersion }) =>
      holder && answer === "replace"
        ? { id, file, version: holder.version, replaces: true }
        : { id: freeId, file, version: freeVersion ?? null, replaces: Boolean(freeVersion), isRenamed: freeId !== id },
    );
  return { named, known: entries.length - places.length, skipped: places.length - named.length };
}

/** For each file: the `holder` of its name, the first `freeId`, and whether it `isKnown` under any of its names. */
async function placesOf(collection, entries) {
  const places = entries.map(({ id, file }) => ({ id, file }));
  const taken = new Set();
  for (let n = 1, waiting = places; waiting.length; n++) {
    const held = await heldUnder(
      collection,
      waiting.map((it) => numbered(it.id, n)),
    );
    waiting = waiting.filter((place) => {
      const name = numbered(place.id, n);
      const image = held.get(name);
      const isHeld = image && (image.searchable || !image.failure); // a failure holds no name
      if (isHeld && n === 1) place.holder = image;
      place.isKnown = isHeld && !image.failure && image.origin.fingerprint === fingerprint(place.file);
      if (!isHeld && !place.freeId && !taken.has(name)) {
        Object.assign(place, { freeId: name, freeVersion: image?.version });
        taken.add(name);
      }
      return !place.isKnown && (isHeld || !place.freeId || n < LOOKED_AT);
    });
  }
  return places;
}

function askAbout(clashes) {
  const [{ id, freeId }] = clashes;
  return decision(
    clashes.length === 1 ? "This name is taken" : `${count(clashes.length, "name")} are taken`,
    [
      h(
        "ul.list",
        clashes.map((it) => h("li", it.id)),
      ),
      h("p.hint", `A replacement keeps the labels and metadata. If you keep both, the new ${id} becomes ${freeId}.`),
    ],
    { skip: ["Skip"], replace: ["Replace", "danger"], both: ["Keep both", "primary"] },
  );
}
