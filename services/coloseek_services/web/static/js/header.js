import { queryText } from "./builder/text.js";
import { chooseAndAdd } from "./collection/adding.js";
import { collectionPicker } from "./collection/picker.js";
import { showKeys } from "./keys.js";
import { button, iconButton } from "./lib/controls.js";
import { h } from "./lib/dom.js";
import { showSaved } from "./search/saving.js";
import { clear, view } from "./search/state.js";

export function header() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  const goHome = () => {
    clear();
    view.set("grid");
  };
  return h(
    "header.top",
    h(
      "button.brand",
      { type: "button", title: "Start over", onclick: goHome },
      h("img", { src: "static/icon.svg", alt: "" }),
      h("span", "ColoSeek"),
    ),
    collectionPicker(),
    queryText(),
    h(
      "div.top-actions",
      button("Add pictures", chooseAndAdd, { symbol: "add", look: "shrinks", "aria-label": "Add pictures" }),
      iconButton("saved", "Save, open or export", showSaved),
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
