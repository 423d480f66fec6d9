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
/** Changes whenever the answer to anything that is asked of the open collection may have. */
export const edition = signal(null);
/** The error that keeps the status from being read, if any. */
export const outage = signal(null);

let timer;
let preparation;

export const refreshStatus = newest(
  async (abort, detail) => {
    clearTimeout(timer);
    if (!status.value || detail?.relists) await chooseCollection(abort);
    const now = await readStatus(abort);
    if (!status.value) await preparation?.(abort);
    abort.throwIfAborted();
    if (outage.value) outage.set(null);
    const stamp = JSON.stringify([collectionName.value, now.generation, now.model]);
    if (stamp !== edition.value) edition.set(stamp);
    status.set(now, detail);
    refreshIn(now.pending || now.rebuilding ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  },
  (error) => {
    outage.set(error);
    if (error.reason !== "UNAUTHENTICATED") refreshIn(IDLE_MILLISECONDS);
  },
);

/** The collection shows only after `prepare`, which therefore undoes nothing that the user did in it. */
export function openCollection(name, prepare) {
  preparation = prepare;
  collectionName.set(name);
  status.set(null);
  forget();
  return refreshStatus();
}

/** Waits until the collection shows, which may take a token. */
export const untilOpen = () => new Promise((resolve) => status.follow((now) => now && resolve()));

/** A call that changes the collection. Every view then follows at once. */
export async function write(method, request) {
  const reply = await call(method, request);
  await refreshStatus({ isOwn: true });
  return reply;
}

/** css/theme.css hides what a role may not do by the same attribute. */
export const mayWrite = () => document.documentElement.dataset.role !== "read";

function refreshIn(milliseconds) {
  timer = setTimeout(() => (document.hidden ? refreshIn(BUSY_MILLISECONDS) : refreshStatus()), milliseconds);
}

async function chooseCollection(abort) {
  const { collections: listed, role } = await post("ListCollections", {}, abort);
  const names = listed.map((it) => it.name);
  document.documentElement.dataset.role = role;
  if (!collectionName.value) collectionName.set(names.includes("default") ? "default" : (names[0] ?? "default"));
  collections.set([...new Set([...names, collectionName.value])]);
}

async function readStatus(abort) {
  try {
    const read = (await call("GetCollection", {}, abort)).collection.status;
    const counts = ["images", "pending", "extracted", "failed"].map((name) => [name, Number(read[name])]);
    return { ...read, ...Object.fromEntries(counts) };
  } catch (error) {
    if (error.reason === "NOT_FOUND") return { ...NOTHING, isMissing: true };
    throw error;
  }
}

document.addEventListener(
  "visibilitychange",
  () => document.hidden || !status.value || refreshStatus({ relists: true }),
);
