/** A value that tells its watchers when it is set. A watcher lasts until its `lifetime`, an AbortSignal, ends. */
export function signal(value) {
  const events = new EventTarget();
  return {
    get value() {
      return value;
    },
    set(next, detail = {}) {
      value = next;
      events.dispatchEvent(new CustomEvent("set", { detail }));
    },
    watch(watcher, lifetime) {
      events.addEventListener("set", (event) => watcher(value, event.detail), { signal: lifetime });
    },
    /** As `watch`, and calls the watcher now. */
    follow(watcher, lifetime) {
      this.watch(watcher, lifetime);
      watcher(value, {});
    },
  };
}
