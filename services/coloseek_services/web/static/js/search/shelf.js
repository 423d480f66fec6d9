// Saved searches, kept by the browser. IndexedDB has room for their pictures.

const STORE = "searches";

const settled = (request, event = "onsuccess") =>
  new Promise((resolve, reject) => {
    request[event] = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

async function inStore(mode, act) {
  const opening = indexedDB.open("coloseek");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { autoIncrement: true, keyPath: "key" });
  const database = await settled(opening);
  const transaction = database.transaction(STORE, mode);
  const request = act(transaction.objectStore(STORE));
  await settled(transaction, "oncomplete").finally(() => database.close());
  return request.result;
}

export const listSaved = async () => (await inStore("readonly", (store) => store.getAll())).reverse();
export const save = (name, document) =>
  inStore("readwrite", (store) => store.add({ name, document, time: Date.now() }));
export const discard = (key) => inStore("readwrite", (store) => store.delete(key));
