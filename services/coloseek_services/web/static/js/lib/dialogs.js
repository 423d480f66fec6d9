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

export function confirmed(question, explanation, verb) {
  const actions = h(
    "div.row.end",
    button("Cancel", () => dialog.close()),
    button(verb, () => dialog.close("yes"), { look: "danger" }),
  );
  const dialog = openDialog(question, h("p", explanation), actions);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/** A popover, so that it shows above an open dialog. */
export function toast(text, role = "status") {
  document.querySelector(".toast")?.remove();
  const note = h("div.toast", { popover: "manual", role }, sentence(text));
  document.body.append(note);
  note.showPopover();
  setTimeout(() => note.remove(), TOAST_MILLISECONDS);
}
