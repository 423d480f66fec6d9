import { field, form, select, submit } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { call, collectionName } from "../server/api.js";
import { collections, openCollection } from "./status.js";

const NEW = "+"; // no collection can be called so

export function collectionPicker() {
  const holder = h("div.collection-picker");
  const draw = () => {
    const options = new Map(collections.value.map((name) => [name, name]));
    if (document.documentElement.dataset.role === "admin") options.set(NEW, "New collection…");
    const choose = (name) => (name === NEW ? (draw(), askForName()) : openCollection(name));
    fill(holder, select("Collection", options, collectionName.value, choose));
  };
  collections.watch(draw);
  return holder;
}

function askForName() {
  const name = field("Name", { required: true, autofocus: true, class: "grow" });
  const create = async () => {
    await call("CreateCollection", { collection: name.value.trim() });
    dialog.close();
    await openCollection(name.value.trim());
  };
  const dialog = openDialog(
    "New collection",
    h("p.hint", "Letters, digits, dots, dashes and underscores."),
    form(create, name, submit("Create", "primary")),
  );
}
