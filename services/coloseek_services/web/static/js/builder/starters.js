// One button for each thing that a search can begin with, or go on with.

import { LEAVES } from "../../../leaves.js";
import { button } from "../lib/controls.js";
import { PICTURE_TYPES, chooseFiles } from "../lib/files.js";
import { change, currentQuery, join, search, view } from "../search/state.js";
import { leaf } from "../search/tree.js";
import { viewUpload } from "../viewer/viewer.js";

const chooseExample = async () => viewUpload((await chooseFiles(PICTURE_TYPES))[0]);
const focusCard = (selector) => document.querySelector(`.card${selector}`).focus();

export function starters() {
  const chip = (words, symbol, onclick) => button(words, onclick, { symbol, look: "chip" });
  const adding = (kind, body) => () => {
    const node = leaf(kind, structuredClone(body));
    join(node);
    view.set("grid");
    focusCard(`[data-key="${node.key}"]`);
  };
  const addFilter = () => {
    change((it) => (it.where ??= ""));
    focusCard(".filter");
  };
  return [
    chip("Your picture", "picture", chooseExample),
    currentQuery() && chip("From the collection", "grid", () => view.set("browse")),
    ...Object.entries(LEAVES)
      .filter(([, { starter }]) => starter)
      .map(([kind, { title, starter }]) => chip(title, title.toLowerCase(), adding(kind, starter))),
    search.value.where === null && chip("Filter", "filter", addFilter),
  ];
}
