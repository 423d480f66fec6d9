import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { sentence } from "./words.js";

const TOAST_MILLISECONDS = 6000;

/** Shows a <dialog> until it is closed, by Escape or a press beside it too. */
export function showModal(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function openDialog(title, ...content) {
  const heading = h(
    "header",
    h("h2", title),
    iconButton("close", "Close", () => dialog.close()),
  );
  const dialog = h("dialog.sheet", { "aria-label": title }, h("div.sheet-body", heading, content));
  return showModal(dialog);
}

/** `answers` maps each value to its [words, look]. Closing the dialog answers "". */
export function decision(question, content, answers) {
  const answer = ([value, [words, look]]) => button(words, () => dialog.close(value), { look });
  const dialog = openDialog(question, content, h("div.row.end", Object.entries(answers).map(answer)));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}

export const confirmed = async (question, explanation, verb, look = "primary") =>
  (await decision(question, h("p", explanation), { no: ["Cancel"], yes: [verb, look] })) === "yes";

/** A popover, so that it shows above an open dialog. */
export function toast(text, { role = "status", undo } = {}) {
  document.querySelector(".toast")?.remove();
  const takeBack = () => {
    note.remove();
    return undo();
  };
  const note = h(
    "div.toast",
    { popover: "manual", role },
    sentence(text),
    undo && button("Undo", takeBack, { look: "link" }),
  );
  document.body.append(note);
  note.showPopover();
  setTimeout(() => note.remove(), (undo ? 3 : 1) * TOAST_MILLISECONDS);
}
