import { queryText } from "./builder/text.js";
import { chooseAndAdd } from "./collection/adding.js";
import { collectionPicker } from "./collection/picker.js";
import { showSettings } from "./collection/settings.js";
import { status } from "./collection/status.js";
import { changeToken } from "./collection/token.js";
import { showKeys } from "./keys.js";
import { button, iconButton } from "./lib/controls.js";
import { h } from "./lib/dom.js";
import { showSaved } from "./search/saving.js";
import { clear, view } from "./search/state.js";
import { token } from "./server/api.js";

export function header() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  const goHome = () => {
    clear();
    view.set("grid");
  };
  const tokenButton = iconButton("token", "Change the token", changeToken);
  token.follow((now) => (tokenButton.hidden = !now));
  const settings = iconButton("settings", "Settings of the collection", showSettings, { class: "needs-admin" });
  status.follow((now) => (settings.hidden = !now || now.isMissing));
  return h(
    "header.top",
    h(
      "button.brand",
      { type: "button", title: "Start over", "aria-label": "Start over", onclick: goHome },
      h("img", { src: "static/icon.svg", alt: "" }),
      h("span", "ColoSeek"),
    ),
    collectionPicker(),
    queryText(),
    h(
      "div.top-actions",
      button("Add pictures", chooseAndAdd, {
        symbol: "add",
        look: "shrinks needs-write",
        "aria-label": "Add pictures",
      }),
      iconButton("saved", "Save, open or export", showSaved),
      settings,
      tokenButton,
      iconButton("theme", "Light or dark", switchTheme),
      iconButton("keys", "Keys", showKeys, { class: "needs-keys" }),
    ),
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (style.colorScheme = isDark ? "light" : "dark"));
}
