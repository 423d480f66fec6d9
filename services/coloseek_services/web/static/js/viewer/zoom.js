// Zooming a picture and moving it about.

import { button, iconButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";

const [STEP, MOST] = [1.5, 32];
const WHEEL_DOUBLING = 400; // pixels of the wheel

/** The `frame` grows inside the `canvas`, which scrolls. `keys` has what each key does. */
export function zooming(canvas, frame) {
  let zoom = 1;
  const middle = () => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return { clientX: left + width / 2, clientY: top + height / 2 };
  };
  /** The point under the pointer stays there. */
  const zoomBy = (factor, { clientX, clientY } = middle()) => {
    const before = frame.getBoundingClientRect();
    zoom = Math.min(MOST, Math.max(1, zoom * factor));
    frame.style.setProperty("--zoom", zoom);
    const after = frame.getBoundingClientRect();
    const growth = after.width / before.width;
    canvas.scrollBy(
      after.left + (clientX - before.left) * growth - clientX,
      after.top + (clientY - before.top) * growth - clientY,
    );
    fit.disabled = hand.disabled = zoom === 1;
    if (zoom === 1) hold(false);
  };
  const hold = (isOn) => canvas.classList.toggle("panning", (hand.ariaPressed = isOn));
  const keys = { "+": () => zoomBy(STEP), "=": () => zoomBy(STEP), "-": () => zoomBy(1 / STEP), 0: () => zoomBy(0) };
  const fit = button("Fit", keys[0], { look: "quiet", disabled: true });
  const hand = button("Move", () => hold(hand.ariaPressed !== "true"), {
    look: "chip",
    disabled: true,
    "aria-pressed": false,
    title: "Drag the picture, as with Shift held",
  });

  const onWheel = (event) => {
    event.preventDefault();
    zoomBy(2 ** (-event.deltaY / WHEEL_DOUBLING), event);
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
  let last = null;
  const begin = (event) => {
    if (!(hand.ariaPressed === "true" || event.shiftKey || event.button === 1)) return;
    event.stopImmediatePropagation(); // so that no box is drawn
    event.preventDefault();
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  canvas.addEventListener("pointerdown", begin, { capture: true });
  canvas.addEventListener("pointermove", (event) => {
    if (!last) return;
    canvas.scrollBy(last.clientX - event.clientX, last.clientY - event.clientY);
    last = event;
  });
  canvas.addEventListener("lostpointercapture", () => (last = null));
  const controls = [iconButton("less", "Zoom out", keys["-"]), iconButton("add", "Zoom in", keys["+"]), fit, hand];
  return { element: h("div.row.tight.unbroken", controls), keys };
}
