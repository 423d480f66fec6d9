// A strip under the header that shows indexing under way, what failed, and a server that is out of reach.

import { button } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { count, number, sentence } from "../lib/words.js";
import { call } from "../server/api.js";
import { addFiles, forgetRefusals, ownRefusals, refusals, unsent } from "./adding.js";
import { outage, status, write } from "./status.js";

const LISTED = 200;

export function progressStrip() {
  const strip = h("div.notices", { role: "status" });
  let most = 0; // the backlog at its deepest, which the bar counts from
  let drawn = "";
  const draw = () => {
    const { pending = 0, extracted = 0, failed = 0, rebuilding, problems = [] } = status.value ?? {};
    const { upgrading, rebuilt, images } = status.value ?? {};
    const upgrade = upgrading && `${rebuilt} of ${images}`;
    const left = unsent.value + pending;
    most = left && Math.max(most, left);
    const failures = failed + ownRefusals().length;
    const trouble = status.value && outage.value ? [`${sentence(outage.value.message)}. Trying again…`] : problems;
    const state = JSON.stringify([unsent.value, pending, extracted, failures, rebuilding, rebuilt, upgrade, trouble]);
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
      !left && !upgrade && rebuilding && learning(Number(rebuilt), images),
      failures > 0 &&
        h(
          "p.notice.warning",
          icon("warning"),
          `${count(failures, "file")} could not be added.`,
          button("See why", showFailures, { look: "link" }),
        ),
      trouble.map((line) => h("p.notice.warning", icon("warning"), line)),
    );
  };
  for (const source of [status, unsent, refusals, outage]) source.watch(draw);
  return strip;
}

const learning = (done, max) =>
  h(
    "p.notice",
    "Learning from the collection. Searches go on meanwhile.",
    done > 0 && h("progress", { max, value: done }),
  );

async function showFailures() {
  const { failed: total } = status.value;
  const failed = total ? (await call("ListImages", { state: "IMAGE_STATE_FAILED", pageSize: LISTED })).images : [];
  const refused = ownRefusals();
  const unsendable = refused.filter((it) => it.file);
  const retry = async () => {
    dialog.close();
    await Promise.all([total && write("RetryImages", {}), unsendable.length && addFiles(unsendable)]);
  };
  // Where a replacement failed, the older picture is still there, and deleting the id would take it too.
  const removable = failed.filter((image) => !image.searchable).map((image) => image.id);
  const dismiss = async () => {
    dialog.close();
    forgetRefusals(refused);
    if (removable.length) await write("DeleteImages", { ids: removable });
  };
  const lines = [...failed.map(({ id, failure }) => ({ id, message: failure.message })), ...refused.slice(0, LISTED)];
  const unlisted = total + refused.length - lines.length;
  const dialog = openDialog(
    "What could not be added",
    h(
      "ul.list",
      lines.map(({ id, message }) => h("li", h("div.entry", h("strong", id), h("small", sentence(message))))),
    ),
    unlisted > 0 && h("p.hint", `And ${number(unlisted)} more.`),
    h(
      "div.row.end.needs-write",
      failed.length + unsendable.length > 0 && button("Try them again", retry),
      button("Remove them", dismiss),
    ),
  );
}
