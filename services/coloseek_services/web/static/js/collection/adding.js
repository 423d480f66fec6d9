// Sending the user's files to the collection. No picture that is there is ever replaced.

import { toast } from "../lib/dialogs.js";
import { PICTURE_TYPES, chooseFiles, toBase64 } from "../lib/files.js";
import { signal } from "../lib/signal.js";
import { pause } from "../lib/tasks.js";
import { count, numbered } from "../lib/words.js";
import { call, collectionName } from "../server/api.js";
import { refreshStatus } from "./status.js";

const SOURCE = "workbench";
const BATCH_FILES = 32;
const BATCH_BYTES = 8 * 2 ** 20;
const MAX_FILE_BYTES = 70 * 2 ** 20; // what fits into one request

/** How many files are yet to be sent. */
export const unsent = signal(0);
/** {id, message} for each file that the collection did not take. */
export const refusals = signal([]);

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

async function sendAll(collection, entries) {
  let known = 0;
  for (const batch of batches(entries)) {
    try {
      const fresh = await withFreeIds(collection, batch);
      await send(collection, fresh);
      known += batch.length - fresh.length;
    } catch (error) {
      refuse(batch.map(({ id }) => ({ id, message: error.message })));
    }
    unsent.set(unsent.value - batch.length);
    await refreshStatus();
  }
  if (known) toast(`${count(known, "picture")} had been added before.`);
  // Tells the server that no more are coming, so that it trains now. Files that failed have been reported.
  await call("Wait", { collection, timeout: "1s" }).catch(() => {});
  await refreshStatus();
}

function* batches(entries) {
  let [batch, bytes] = [[], 0];
  for (const entry of entries) {
    if (batch.length && (batch.length === BATCH_FILES || bytes + entry.file.size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.file.size;
  }
  if (batch.length) yield batch;
}

const fingerprint = (file) => `${file.size} ${file.lastModified}`;

/** Leaves out the files that were added before, and numbers those whose name another picture has. */
async function withFreeIds(collection, batch) {
  const free = new Map();
  for (let n = 1, waiting = batch; waiting.length; n++) {
    const held = await heldUnder(
      collection,
      waiting.map(({ id }) => numbered(id, n)),
    );
    waiting = waiting.filter(({ file, id }) => {
      const name = numbered(id, n);
      if (held.has(name) || free.has(name)) return held.get(name)?.origin?.fingerprint !== fingerprint(file);
      free.set(name, file);
      return false;
    });
  }
  return [...free].map(([id, file]) => ({ id, file }));
}

async function heldUnder(collection, ids) {
  try {
    return new Map((await call("GetImages", { collection, ids })).images.map((image) => [image.id, image]));
  } catch (error) {
    if (error.reason === "NOT_FOUND") return new Map();
    throw error;
  }
}

async function send(collection, entries) {
  if (!entries.length) return;
  if (entries[0].file.size > MAX_FILE_BYTES) throw new Error("a file of over 70 MiB must be added by `coloseek index`");
  const images = [];
  for (const { id, file } of entries) {
    const origin = { source: SOURCE, fingerprint: fingerprint(file) };
    images.push({ id, data: await toBase64(file), origin, allPages: true });
  }
  for (;;) {
    try {
      const { results } = await call("AddImages", { collection, images, createCollection: true });
      const pages = results.flatMap((it) => [it, ...(it.furtherPages ?? [])]);
      return refuse(pages.filter((it) => it.failure).map(({ id, failure }) => ({ id, message: failure.message })));
    } catch (error) {
      if (error.reason !== "BACKLOG_FULL") throw error;
      await pause(1000);
    }
  }
}

const refuse = (failures) => refusals.set([...refusals.value, ...failures]);

addEventListener("beforeunload", (event) => unsent.value && event.preventDefault());
