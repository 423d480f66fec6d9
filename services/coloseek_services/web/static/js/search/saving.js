// The dialog that saves, reopens and exports searches.

import { button, field, form, iconButton, select, submit } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { chooseFiles, download } from "../lib/files.js";
import { shelf } from "../lib/shelves.js";
import { openDocument, toCsv, toDocument, toHits } from "./document.js";
import { currentQuestion, fetchAll, hasVerdicts } from "./results.js";
import { isBlank } from "./state.js";

const saved = shelf("coloseek", "searches");
const BEST = { "The best 100": { most: 100 }, "The best 1,000": { most: 1000 } };

export async function openSearchFile(file) {
  const document = await file
    .text()
    .then(JSON.parse)
    .catch(() => null);
  await openDocument(document);
}

export function showSaved() {
  const list = h("ul.list");
  const name = field("A name for this search", { required: true, autofocus: true, class: "grow" });
  const reopen = async (opening) => {
    await opening;
    dialog.close();
  };
  const row = (entry) => {
    const { key, name, document, time } = entry;
    const discard = async () => {
      await saved.remove(key);
      const undo = button("Undo", () => saved.put(entry).then(refresh), { look: "link" });
      fill(element, h("span.hint.grow", `“${name}” is deleted.`), undo);
      undo.focus();
    };
    const element = h(
      "li",
      h(
        "button.entry",
        { type: "button", onclick: () => reopen(openDocument(document)) },
        h("strong", name),
        h("code", document.query || document.where),
        h("small", `${document.collection} · ${new Date(time).toLocaleString()}`),
      ),
      iconButton("trash", `Delete ${name}`, discard),
    );
    return element;
  };
  const refresh = async () => {
    const rows = (await saved.all()).reverse().map(row);
    fill(list, rows.length ? rows : h("li.hint", "Searches that you save are kept in this browser, and listed here."));
  };
  const saveCurrent = async () => {
    const given = name.value;
    await saved.put({ name: given, document: await toDocument(), time: Date.now() });
    if (name.value === given) name.value = "";
    await refresh();
  };
  const openFile = async () => reopen(openSearchFile((await chooseFiles(".json"))[0]));
  const dialog = openDialog(
    "Saved searches",
    !isBlank() && [form(saveCurrent, name, submit("Save", "primary")), exporting()],
    list,
    h("div.row", button("Open an exported search", openFile)),
  );
  refresh();
}

/** An export runs the search itself, so it depends neither on what has loaded nor on how far the user has scrolled. */
function exporting() {
  const question = currentQuestion();
  let scopes = hasVerdicts(question) ? { "All sure hits": { minScore: 0.5 }, ...BEST } : BEST;
  if (!question.ranked) scopes = { "All that pass": {} };
  if (question.isTarget) scopes = { "What is shown": {} };
  const names = Object.keys(scopes);
  const scope = select("What to export", new Map(names.map((it) => [it, it])), names[0]);
  const exporter = (words, write) => {
    const run = async () => {
      const [document, found] = [toDocument(), fetchAll(question, scopes[scope.value])];
      row.inert = row.ariaBusy = true;
      await Promise.all([document, found])
        .then((both) => write(...both))
        .finally(() => (row.inert = row.ariaBusy = false));
    };
    return button(words, run, { symbol: "download" });
  };
  const asJson = (document, { items, reply }) =>
    download(
      "search.json",
      JSON.stringify({ ...document, learned: reply.learned, hits: toHits(items) }, null, 2),
      "application/json",
    );
  const asCsv = (_, { items }) => download("hits.csv", toCsv(toHits(items)), "text/csv");
  const row = h("div.row.dims", h("div.grow", scope), exporter("Export JSON", asJson), exporter("Export CSV", asCsv));
  return row;
}
