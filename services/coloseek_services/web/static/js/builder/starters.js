// One button for each thing that a search can begin with, or go on with.

import { LEAVES } from "../../../leaves.js";
import { button } from "../lib/controls.js";
import { PICTURE_TYPES, chooseFiles } from "../lib/files.js";
import { change, join, search, view } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { viewUpload } from "../viewer/viewer.js";

const chooseExample = async () => viewUpload((await chooseFiles(PICTURE_TYPES))[0]);

export function starters() {
  const chip = (words, symbol, onclick) => button(words, onclick, { symbol, look: "chip" });
  const adding = (kind, body) => () => {
    join(leaf(kind, structuredClone(body)));
    view.set("grid");
  };
  const addFilter = () => {
    change((it) => (it.where ??= ""));
    document.querySelector(".filter input").focus();
  };
  return [
    chip("Your picture", "picture", chooseExample),
    ...Object.entries(LEAVES)
      .filter(([, { starter }]) => starter)
      .map(([kind, { title, starter }]) => chip(title, title.toLowerCase(), adding(kind, starter))),
    search.value.where === null && chip("Filter", "filter", addFilter),
  ];
}
