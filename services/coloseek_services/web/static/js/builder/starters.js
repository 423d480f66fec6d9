// One button for each thing that a search can begin with, or go on with.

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
  const swatches = [
    { color: "#3f7fbf", share: 0.6 },
    { color: "#e3c79a", share: 0.4 },
  ];
  const addFilter = () => {
    change((it) => (it.where ??= ""));
    document.querySelector(".filter input").focus();
  };
  return [
    chip("Your picture", "picture", chooseExample),
    chip("Color", "color", adding("hasColor", { name: "red", minShare: 0.1 })),
    chip("Palette", "palette", adding("palette", { swatches })),
    chip("Sketch", "sketch", adding("sketch", {})),
    chip("Label", "label", adding("hasLabel", { name: "" })),
    search.value.where === null && chip("Filter", "filter", addFilter),
  ];
}
