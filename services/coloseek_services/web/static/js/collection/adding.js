// Sending the user's files to the collection. Where a name is taken, the user says what happens.

import { toast } from "../lib/dialogs.js";
import { PICTURE_TYPES, chooseFiles, toBase64 } from "../lib/files.js";
import { signal } from "../lib/signal.js";
import { pause } from "../lib/tasks.js";
import { count } from "../lib/words.js";
import { call, collectionName } from "../server/api.js";
import { fingerprint, heldUnder, withIds } from "./naming.js";
import { edition, refreshStatus } from "./status.js";

const SOURCE = "workbench";
const BATCH_FILES = 32;
const BATCH_BYTES = 8 * 2 ** 20;
const MAX_FILE_BYTES = 70 * 2 ** 20; // what fits into one request

/** How many files are yet to be sent. */
export const unsent = signal(0);
/** {collection, id, message} for each file that was not taken, with its `file` if another try may help. */
export const refusals = signal([]);
export const ownRefusals = () => refusals.value.filter((it) => it.collection === collectionName.value);

let queue = Promise.resolve();

export async function chooseAndAdd() {
  await addFiles((await chooseFiles(PICTURE_TYPES, true)).map((file) => ({ file, id: file.name })));
}

/** Takes a list of {file, id}. */
export function addFiles(entries) {
  const collection = collectionName.value;
  unsent.set(unsent.value + entries.length);
  const sending = queue.then(() => sendAll(collection, entries));
  queue = sending.catch(() => {});
  return sending;
}

export function refuse(failures, collection = collectionName.value) {
  forgetRefusals(failures, collection);
  refusals.set([...refusals.value, ...failures.map((it) => ({ ...it, collection }))]);
}

export function forgetRefusals(entries, collection = collectionName.value) {
  const ids = new Set(entries.map((it) => it.id));
  refusals.set(refusals.value.filter((it) => it.collection !== collection || !ids.has(it.id)));
}

async function sendAll(collection, entries) {
  const failing = (failed) => (error) =>
    refuse(
      failed.map((it) => ({ ...it, message: error.message })),
      collection,
    );
  forgetRefusals(entries, collection);
  const { named = [], known, skipped } = (await withIds(collection, entries).catch(failing(entries))) ?? {};
  unsent.set(unsent.value - entries.length + named.length);
  for (const batch of batches(named)) {
    await send(collection, batch).catch(failing(batch));
    unsent.set(unsent.value - batch.length);
    await refreshStatus();
  }
  const renamed = named.filter((it) => it.isRenamed);
  const notes = [
    known && `${count(known, "picture")} had been added before.`,
    skipped && `Skipped ${count(skipped, "picture")}.`,
    renamed.length && `Kept ${count(renamed.length, "picture")} under a new name, such as ${renamed[0].id}.`,
  ].filter(Boolean);
  if (notes.length) toast(notes.join(" "));
  // Tells the server that no more are coming, so that it trains now. Files that failed have been reported.
  await call("Wait", { collection, timeout: "1s" }).catch(() => {});
  await refreshStatus();
}

function* batches(entries) {
  let [batch, bytes] = [[], 0];
  for (const entry of entries) {
    const isFull = batch.length === BATCH_FILES || bytes + entry.file.size > BATCH_BYTES;
    if (batch.length && (isFull || entry.replaces !== batch[0].replaces)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.file.size;
  }
  if (batch.length) yield batch;
}

async function send(collection, entries) {
  if (entries[0].file.size > MAX_FILE_BYTES) throw new Error("a file of over 70 MiB must be added by `coloseek index`");
  const images = [];
  for (const { id, file } of entries) {
    const origin = { source: SOURCE, fingerprint: fingerprint(file) };
    // As an import, a replacement keeps the labels and metadata that the picture was given.
    const imported = { metadata: { folder: { text: id.split("/").slice(0, -1).join("/") } } };
    images.push({ id, data: await toBase64(file), origin, imported, importTaken: true, allPages: true });
  }
  const request = { collection, images, createCollection: true, replaceOtherSources: entries[0].replaces };
  for (;;) {
    try {
      const pages = (await call("AddImages", request)).results.flatMap((it) => [it, ...it.furtherPages]);
      const failed = pages.filter((it) => it.failure).map(({ id, failure }) => ({ id, message: failure.message }));
      const versions = new Map(entries.map((it) => [it.id, it.version]));
      return refuse(
        failed.map((it) => ({ ...it, version: versions.get(it.id) })),
        collection,
      );
    } catch (error) {
      if (error.reason !== "BACKLOG_FULL") throw error;
      await pause(1000);
    }
  }
}

// A file that was refused may have been added since, in any way. Its id then has another version than it had.
edition.watch(async () => {
  const [collection, listed] = [collectionName.value, ownRefusals()];
  const held = await heldUnder(
    collection,
    listed.map((it) => it.id),
  ).catch(() => new Map());
  const added = listed.filter(({ id, version, file }) => {
    const image = held.get(id);
    // Before the names were looked up, no version is known.
    return version === undefined && file
      ? image?.origin.fingerprint === fingerprint(file)
      : image && image.version !== version;
  });
  if (added.length) forgetRefusals(added, collection);
});

addEventListener("beforeunload", (event) => unsent.value && event.preventDefault());
