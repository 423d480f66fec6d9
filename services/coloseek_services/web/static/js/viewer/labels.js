// A picture's labels: their chips, their boxes, and giving and removing them.

import { write } from "../collection/status.js";
import { button, field, form, iconButton, submit } from "../lib/controls.js";
import { fill, h, placed } from "../lib/dom.js";
import { share } from "../lib/words.js";
import { getImage } from "../server/images.js";
import { refusal } from "../views/spreading.js";

export const namedBox = (name, box, size) => h("div.named-box", { style: placed(box, size) }, h("span", name));

/** The boxes are drawn in `layer`. `start` begins a search. */
export function labelSection(image, boxes, layer, start) {
  const list = h("div.row.tight");
  const name = field("Add a label, such as animal/cat", { required: true, class: "grow" });
  const update = async (edit) => {
    const [{ failure }] = (await write("UpdateImages", { updates: [{ id: image.id, ...edit }] })).results;
    if (failure) throw new Error(failure.message);
    draw((await getImage(image.id)).labels);
  };
  const remove = (label) => update(label.spread ? { setLabels: [refusal(label.name)] } : { dropLabels: [label] });
  const chip = (label) => {
    const isRefusal = label.probability === 0;
    const notes = [
      label.box && "in a box",
      label.spread && "spread",
      label.probability < 1 && share(label.probability),
    ];
    return h(
      "span.label-chip",
      isRefusal
        ? h("span.hint", { title: "No spread gives it this label" }, `not ${label.name}`)
        : [
            button(label.name, () => start("hasLabel", { name: label.name }), { look: "link" }),
            h("span.hint", notes.filter(Boolean).join(", ")),
          ],
      iconButton("close", `Remove the label ${isRefusal ? "not " : ""}${label.name}`, () => remove(label), {
        class: "needs-write",
      }),
    );
  };
  const draw = (labels) => {
    fill(list, labels.map(chip));
    fill(
      layer,
      labels.map((it) => it.box && it.probability !== 0 && namedBox(it.name, it.box, image)),
    );
  };
  const add = async () => {
    const places = boxes.value.length ? boxes.value : [undefined];
    const given = name.value;
    await update({ setLabels: places.map((box) => ({ name: given, box })) });
    if (name.value === given) name.value = "";
  };
  draw(image.labels);
  const adding = h("div.needs-write", form(add, name, submit("Add")));
  return h("section", { class: !image.labels.length && "needs-write" }, h("h3", "Labels"), list, adding);
}
