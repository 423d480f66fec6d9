// A strip under the header that shows indexing under way, what failed, and a server that is out of reach.

import { button } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { count, number, sentence } from "../lib/words.js";
import { call } from "../server/api.js";
import { refusals, unsent } from "./adding.js";
import { outage, refreshStatus, status } from "./status.js";

const LISTED = 200;

export function progressStrip() {
  const strip = h("div.notices", { role: "status" });
  let most = 0; // the backlog at its deepest, which the bar counts from
  let drawn = "";
  const draw = () => {
    const { pending = 0, extracted = 0, failed = 0, rebuilding, problems = [] } = status.value ?? {};
    const upgrade = status.value?.upgrading && `${status.value.rebuilt} of ${status.value.images}`;
    const left = unsent.value + pending;
    most = left && Math.max(most, left);
    const failures = failed + refusals.value.length;
    const trouble = status.value && outage.value ? [`${sentence(outage.value.message)}. Trying again…`] : problems;
    const state = JSON.stringify([unsent.value, pending, extracted, failures, rebuilding, upgrade, trouble]);
    if (state === drawn) return;
    drawn = state;
    const words = unsent.value
      ? `Sending ${count(unsent.value, "picture")}…`
      : `Indexing ${count(pending, "picture")}…`;
    const done = most - left + 0.8 * extracted;
    fill(
      strip,
      left > 0 && h("p.notice", words, h("progress", { max: most, value: done || undefined })),
      upgrade && h("p.notice", `Upgrading the index: ${upgrade} images. Searches wait for that.`),
      !left && !upgrade && rebuilding && h("p.notice", "Learning from the collection. Searches go on meanwhile."),
      failures > 0 &&
        h(
          "p.notice.warning",
          icon("warning"),
          `${count(failures, "picture")} could not be added.`,
          button("See why", showFailures, { look: "link" }),
        ),
      trouble.map((line) => h("p.notice.warning", icon("warning"), line)),
    );
  };
  for (const source of [status, unsent, refusals, outage]) source.watch(draw);
  return strip;
}

async function showFailures() {
  const { failed: total } = status.value;
  const failed = total ? (await call("ListImages", { state: "IMAGE_STATE_FAILED", pageSize: LISTED })).images : [];
  const act = async (method, request) => {
    if (failed.length) await call(method, request);
    dialog.close();
    await refreshStatus();
  };
  // Where a replacement failed, the older picture is still there, and deleting the id would take it too.
  const removable = failed.filter((image) => !image.searchable).map((image) => image.id);
  const dismiss = async () => {
    refusals.set([]);
    await (removable.length ? act("DeleteImages", { ids: removable }) : dialog.close());
  };
  const lines = [
    ...refusals.value.slice(0, LISTED),
    ...failed.map(({ id, failure }) => ({ id, message: failure.message })),
  ];
  const unlisted = total + refusals.value.length - lines.length;
  const dialog = openDialog(
    "What could not be added",
    h(
      "ul.list",
      lines.map(({ id, message }) => h("li", h("div.entry", h("strong", id), h("small", sentence(message))))),
    ),
    unlisted > 0 && h("p.hint", `And ${number(unlisted)} more.`),
    h(
      "div.row.end",
      failed.length > 0 && button("Try them again", () => act("RetryImages", {})),
      button("Remove them", dismiss),
    ),
  );
}
