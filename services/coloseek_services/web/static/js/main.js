// The workbench: puts the page together. CONTRIBUTING.md says what lives where.

import { openAddress } from "./address.js";
import { builderPanel } from "./builder/panel.js";
import { dropZones } from "./collection/dropping.js";
import { progressStrip } from "./collection/progress.js";
import { askForToken } from "./collection/token.js";
import { header } from "./header.js";
import { listenToKeys } from "./keys.js";
import { toast } from "./lib/dialogs.js";
import { h } from "./lib/dom.js";
import { followSearch } from "./search/results.js";
import { refused } from "./server/api.js";
import { stage } from "./views/stage.js";

// Whatever a press of a button runs into and does not handle is shown, and never lost.
addEventListener("unhandledrejection", (event) => {
  const { name, message, reason } = event.reason;
  if (name !== "AbortError" && reason !== "UNAUTHENTICATED") toast(message, { role: "alert" });
  if (!(event.reason instanceof TypeError || event.reason instanceof ReferenceError)) event.preventDefault();
});

refused.watch(askForToken);
followSearch();
listenToKeys();
document.body.append(header(), h("div.workspace", builderPanel(), h("main", progressStrip(), stage())), dropZones());
openAddress();
