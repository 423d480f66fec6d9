// Asking for a token, which is kept until the tab is closed.

import { field, form, submit } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { token } from "../server/api.js";
import { refreshStatus } from "./status.js";

let dialog = null;

export const askForToken = () =>
  showDialog("This server needs a token", token.value && h("p.problem", "The server does not know that token."));
export const changeToken = () => showDialog("Use another token");

function showDialog(title, complaint) {
  if (dialog?.open) return;
  const attributes = { type: "password", required: true, autofocus: true, pattern: "\\s*[!-~]+\\s*", class: "grow" };
  const input = field("Token", attributes);
  const use = () => {
    token.set(input.value.trim());
    dialog.close();
    refreshStatus({ relists: true });
  };
  dialog = openDialog(
    title,
    complaint || h("p.hint", "It is kept until you close this tab."),
    form(use, input, submit("Continue", "primary")),
  );
}
