// The browser's history is the search. Each entry holds a whole step, and its address as much of it as a link can.

import { currentText, queryAsText } from "./builder/text.js";
import { openCollection, status, untilOpen } from "./collection/status.js";
import { toast } from "./lib/dialogs.js";
import { newest } from "./lib/tasks.js";
import { readSearch } from "./search/document.js";
import { opened, reopen, search, view } from "./search/state.js";
import { toQuery } from "./search/tree.js";
import { restoreUploads, uploads, uploadsIn } from "./search/uploads.js";
import { collectionName } from "./server/api.js";
import { showPicture } from "./viewer/viewer.js";
import { isView } from "./views/stage.js";

const SETTLE_MILLISECONDS = 300; // browsers limit how often the address may change

let isClosing = false; // whether the page itself is going back, from a picture that was closed
let timer;

export async function openAddress() {
  const restored = restoreUploads();
  openCollection(new URLSearchParams(location.search).get("collection") ?? "", async (abort) => {
    await restored;
    await arrive(abort).catch((error) => {
      if (abort.aborted || error.reason === "UNAVAILABLE") throw error; // the step is read again with the status
      complain(error);
    });
  });
  await untilOpen();
  for (const source of [search, view, opened, queryAsText, status]) source.watch(recordSoon);
  addEventListener("popstate", () => (isClosing ? record((isClosing = false)) : travel()));
  record();
}

const complain = (error) => toast(error.message, { role: "alert" });

const travel = newest((abort) => {
  for (const dialog of document.querySelectorAll("dialog.sheet")) dialog.close();
  return arrive(abort);
}, complain);

/** Shows the step that the history's entry holds, or else the one in its address. */
async function arrive(abort) {
  const step = structuredClone(history.state) ?? (await linkedStep());
  abort.throwIfAborted();
  if (!uploadsIn(step).every((name) => uploads.has(name))) {
    throw new Error("this browser no longer has the picture that this search used");
  }
  if (step.collection !== collectionName.value) openCollection(step.collection);
  reopen(step.search);
  view.set(isView(step.view) ? step.view : "grid");
  showPicture(step.opened);
}

async function linkedStep() {
  const link = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return {
    collection: collectionName.value,
    search: await readSearch({ query: link.query, where: link.where, expand: link.expand }),
    view: link.view,
    opened: link.picture ? { imageId: link.picture } : null,
  };
}

/** What one press changes is one step. */
function recordSoon(_, { gesture }) {
  clearTimeout(timer);
  if (gesture && gesture === history.state?.gesture) timer = setTimeout(record, SETTLE_MILLISECONDS, gesture);
  else queueMicrotask(() => record(gesture));
}

/** Marks that have not been used yet, and the next picture in the viewer, are no steps of their own. */
function record(gesture) {
  if (isClosing || !collectionName.value) return;
  const last = history.state;
  const now = { collection: collectionName.value, search: search.value, view: view.value, opened: opened.value };
  if (last && placeOf(last) !== placeOf(now)) {
    // A search from a picture takes the place of that picture.
    const continues = last.isOverlay || (gesture && gesture === last.gesture);
    history[continues ? "replaceState" : "pushState"]({ ...now, gesture }, "", address());
  } else if (last && now.opened && !last.opened) {
    history.pushState({ ...now, isOverlay: true }, "", address());
  } else if (last?.isOverlay && !now.opened) {
    isClosing = true;
    history.back();
  } else if (
    JSON.stringify({ ...last, ...now }) !== JSON.stringify(last) ||
    address() !== location.search + location.hash
  ) {
    history.replaceState({ ...last, ...now }, "", address());
  }
}

const placeOf = ({ collection, view, search: { root, where, zoom, expand, feedback } }) =>
  JSON.stringify([collection, view, toQuery(root), root.children.length, where, zoom, expand, feedback]);

/** A query with an upload is left out, since a link cannot bring the picture. */
function address() {
  const fields = {
    query: uploadsIn(search.value).length ? "" : currentText(),
    where: search.value.where,
    expand: search.value.expand,
    view: view.value !== "grid" && view.value,
    picture: opened.value?.imageId,
  };
  const link = new URLSearchParams(Object.entries(fields).filter(([, text]) => text));
  return `?${new URLSearchParams({ collection: collectionName.value })}${link.size ? `#${link}` : ""}`;
}
