// Drawing, moving and resizing boxes on a picture, by pointer and by keyboard.

import { iconButton } from "../lib/controls.js";
import { h, placed } from "../lib/dom.js";
import { between, middleOf, moved, paperWindow, wholeBox } from "./geometry.js";

const SMALLEST_DRAG = 8; // on the screen; less is a click
const KEY_STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `tool` is a signal: "free", or the kind of a paper's window. A drag may begin anywhere on the `surface`. */
export function boxEditor(size, initial, tool, surface, onChange) {
  const layer = h("div.box-layer");
  const boxes = new Map(); // by element
  const scale = () => size.width / layer.clientWidth;
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = layer.getBoundingClientRect();
    return { x: (clientX - left) * scale(), y: (clientY - top) * scale() };
  };
  const place = (element, box) => {
    boxes.set(element, box);
    Object.assign(element.style, placed(box, size));
  };
  const remove = (element) => {
    boxes.delete(element);
    if (element.contains(document.activeElement)) layer.closest("[tabindex]").focus();
    element.remove();
    onChange();
  };

  const add = (box) => {
    const attributes = { tabindex: 0, role: "group", "aria-label": "Box", onkeydown: (event) => onKey(event, element) };
    const element = h(
      "div.box",
      attributes,
      iconButton("close", "Remove this box", () => remove(element), { tabindex: -1 }),
      h("span.handle"),
    );
    place(element, box);
    layer.append(element);
    return element;
  };
  const onKey = (event, element) => {
    const box = boxes.get(element);
    if (event.key === "Delete" || event.key === "Backspace") return remove(element);
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key].map((it) => it * Math.ceil(KEY_STEP * Math.max(size.width, size.height)));
    place(
      element,
      event.shiftKey
        ? wholeBox({ ...box, width: box.width + dx, height: box.height + dy }, size)
        : moved(box, dx, dy, size),
    );
    onChange();
  };

  let gesture = null;
  surface.addEventListener("pointerdown", (event) => {
    const isOnScrollbar =
      event.target === surface && (event.offsetX >= surface.clientWidth || event.offsetY >= surface.clientHeight);
    if (event.button || event.target.closest("button") || isOnScrollbar) return;
    surface.setPointerCapture(event.pointerId);
    const start = pointOf(event);
    const held =
      event.target.closest(".box") ??
      (tool.value !== "free" && event.target === layer && add(paperWindow(tool.value, start, size)));
    const box = boxes.get(held);
    if (!held) gesture = { start, follow: (to) => between(start, to, size) };
    else if (event.target.matches(".handle")) gesture = { element: held, follow: (to) => between(box, to, size) };
    else gesture = { element: held, follow: (to) => moved(box, to.x - start.x, to.y - start.y, size) };
  });
  surface.addEventListener("pointermove", (event) => {
    if (!gesture) return;
    const box = gesture.follow(pointOf(event));
    if (gesture.element) place(gesture.element, box);
    else if (Math.min(box.width, box.height) > SMALLEST_DRAG * scale()) gesture.element = add(box);
  });
  surface.addEventListener("lostpointercapture", () => {
    gesture?.element?.focus();
    gesture = null;
    onChange();
  });

  initial.forEach(add);
  return {
    layer,
    boxes: () => [...boxes.values()],
    addInMiddle() {
      const third = { x: size.width / 3, y: size.height / 3, width: size.width / 3, height: size.height / 3 };
      add(tool.value === "free" ? wholeBox(third, size) : paperWindow(tool.value, middleOf(size), size)).focus();
      onChange();
    },
  };
}
