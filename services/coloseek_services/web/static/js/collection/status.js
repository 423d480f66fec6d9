// Which collection is open, and how its indexing is going.

import { signal } from "../lib/signal.js";
import { newest } from "../lib/tasks.js";
import { forget } from "../search/state.js";
import { call, collectionName, post } from "../server/api.js";

const BUSY_MILLISECONDS = 700;
const IDLE_MILLISECONDS = 5000;
const NOTHING = { images: 0, pending: 0, extracted: 0, failed: 0, generation: "0", rebuilding: false, problems: [] };

export const collections = signal([]);
/** Null until it is known. A collection that does not exist yet counts as empty. */
export const status = signal(null);
/** The error that keeps the status from being read, if any. */
export const outage = signal(null);

let timer;

export const refreshStatus = newest(
  async (abort) => {
    clearTimeout(timer);
    if (!status.value) await chooseCollection(abort);
    const now = await readStatus(abort);
    if (outage.value) outage.set(null);
    status.set(now);
    refreshIn(now.pending || now.rebuilding ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  },
  (error) => {
    outage.set(error);
    if (error.reason !== "UNAUTHENTICATED") refreshIn(IDLE_MILLISECONDS);
  },
);

export function openCollection(name) {
  collectionName.set(name);
  status.set(null);
  forget();
  return refreshStatus();
}

function refreshIn(milliseconds) {
  timer = setTimeout(() => (document.hidden ? refreshIn(BUSY_MILLISECONDS) : refreshStatus()), milliseconds);
}

async function chooseCollection(abort) {
  const names = (await post("ListCollections", {}, abort)).collections.map((it) => it.name);
  if (!collectionName.value) collectionName.set(names.includes("default") ? "default" : (names[0] ?? "default"));
  collections.set([...new Set([...names, collectionName.value])]);
}

async function readStatus(abort) {
  try {
    const read = (await call("GetCollection", {}, abort)).collection.status;
    const counts = ["images", "pending", "extracted", "failed"].map((name) => [name, Number(read[name])]);
    return { ...read, ...Object.fromEntries(counts) };
  } catch (error) {
    if (error.reason === "NOT_FOUND") return NOTHING;
    throw error;
  }
}
