// The editor of `has_color`.

import { slider } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { share } from "../lib/words.js";
import { change } from "../search/state.js";
import { colorPicker, hexOf } from "./swatches.js";

export function colorEditor({ key, body }) {
  const chosen = h("div.setting");
  const showChosen = () => {
    const dot = body.name && h("span.dot", { style: { "--color": hexOf(body.name) } });
    fill(chosen, h("span.caption", "Color"), dot, body.name ?? "The range that the text gives");
  };
  const pick = (name, isMixing) => {
    change(() => Object.assign(body, { name, range: undefined }), isMixing && `color ${key}`);
    showChosen();
  };
  showChosen();

  // At its own end a slider sets no bound. One that passes the other takes it along.
  const bound = (least, most) => {
    change(
      () => Object.assign(body, { minShare: least || undefined, maxShare: most < 1 ? most : undefined }),
      `share ${key}`,
    );
    atLeast.setValue(least);
    atMost.setValue(most);
  };
  const atLeast = slider("At least", body.minShare ?? 0, (it) => bound(it, Math.max(it, body.maxShare ?? 1)), {
    caption: "At least",
    show: (it) => (it || body.maxShare !== undefined ? share(it) : "a bit"),
  });
  const atMost = slider("At most", body.maxShare ?? 1, (it) => bound(Math.min(it, body.minShare ?? 0), it), {
    caption: "At most",
    show: share,
  });
  return [colorPicker(body.name ?? "", pick), chosen, atLeast, atMost];
}
