// Keeping slow answers from overtaking quick hands.

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Each call aborts the one before. The task gets an AbortSignal first; its failure counts only while it is the newest. */
export function newest(task, onError) {
  let controller;
  const run = async (...rest) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      await task(signal, ...rest);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  };
  return Object.assign(run, { abort: () => controller?.abort() });
}

/** Runs one at a time, and once more if it was called meanwhile, so that it follows a slider without falling behind. */
export function trailing(task) {
  let running = false;
  let due = false;
  return async () => {
    due = true;
    if (running) return;
    running = true;
    try {
      while (due) {
        due = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
