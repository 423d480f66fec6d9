// The dialog that saves, reopens and exports searches.

import { button, field, form, iconButton, submit } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { chooseFiles, download } from "../lib/files.js";
import { count } from "../lib/words.js";
import { openDocument, toCsv, toDocument } from "./document.js";
import { results } from "./results.js";
import { discard, listSaved, save } from "./shelf.js";
import { isBlank } from "./state.js";

export async function openSearchFile(file) {
  const saved = await file
    .text()
    .then(JSON.parse)
    .catch(() => null);
  await openDocument(saved);
}

export function showSaved() {
  const list = h("ul.list");
  const name = field("A name for this search", { required: true, autofocus: true, class: "grow" });
  const reopen = async (opening) => {
    await opening;
    dialog.close();
  };
  const entry = ({ key, name, document, time }) =>
    h(
      "li",
      h(
        "button.entry",
        { type: "button", onclick: () => reopen(openDocument(document)) },
        h("strong", name),
        h("code", document.query || document.where),
        h("small", `${document.collection} · ${new Date(time).toLocaleString()}`),
      ),
      iconButton("trash", `Delete ${name}`, () => discard(key).then(refresh)),
    );
  const refresh = async () => {
    const entries = (await listSaved()).map(entry);
    fill(
      list,
      entries.length ? entries : h("li.hint", "Searches that you save are kept in this browser, and listed here."),
    );
  };
  const saveCurrent = async () => {
    await save(name.value, await toDocument());
    name.value = "";
    await refresh();
  };
  const exportJson = async () =>
    download("search.json", JSON.stringify(await toDocument(), null, 2), "application/json");
  const current = [
    form(saveCurrent, name, submit("Save", "primary")),
    h(
      "div.row",
      h("span.hint.grow", `With the ${count(results.value.items.length, "result")} loaded so far`),
      button("Export JSON", exportJson, { symbol: "download" }),
      button("Export CSV", () => download("hits.csv", toCsv(), "text/csv"), { symbol: "download" }),
    ),
  ];
  const openFile = async () => reopen(openSearchFile((await chooseFiles(".json"))[0]));
  const dialog = openDialog(
    "Saved searches",
    !isBlank() && current,
    list,
    h("div.row", button("Open an exported search", openFile)),
  );
  refresh();
}
