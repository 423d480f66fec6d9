// What the browser keeps for the page. IndexedDB has room for pictures.

const settled = (request, event = "onsuccess") =>
  new Promise((resolve, reject) => {
    request[event] = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

/** Objects under a `key`, which `put` gives to a new one. Keys rise with time. */
export function shelf(databaseName, storeName) {
  const inStore = async (mode, act) => {
    const opening = indexedDB.open(databaseName);
    opening.onupgradeneeded = () =>
      opening.result.createObjectStore(storeName, { autoIncrement: true, keyPath: "key" });
    const database = await settled(opening);
    const transaction = database.transaction(storeName, mode);
    const request = act(transaction.objectStore(storeName));
    await settled(transaction, "oncomplete").finally(() => database.close());
    return request.result;
  };
  return {
    all: () => inStore("readonly", (store) => store.getAll()),
    put: (entry) => inStore("readwrite", (store) => store.put(entry)),
    remove: (key) => inStore("readwrite", (store) => store.delete(key)),
  };
}
