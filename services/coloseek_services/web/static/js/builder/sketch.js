// The sketch pad. Each stroke makes a new upload, so undo takes strokes back.

import { button, slider } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { canvasToBlob } from "../lib/files.js";
import { change } from "../search/state.js";
import { keepUpload, uploads } from "../search/uploads.js";
import { colorPicker, hexOf } from "./swatches.js";

const [WIDTH, HEIGHT] = [320, 240];
const brush = { color: "blue", size: 56, erases: false };

export function sketchEditor({ key, body }) {
  const canvas = h("canvas.sketch-pad", { width: WIDTH, height: HEIGHT, role: "img", "aria-label": "Sketch pad" });
  const context = Object.assign(canvas.getContext("2d"), { lineCap: "round", lineJoin: "round" });
  if (body.file) context.drawImage(uploads.get(body.file).image, 0, 0, WIDTH, HEIGHT);

  let last = null;
  const paint = (event) => {
    const point = [(event.offsetX * WIDTH) / canvas.clientWidth, (event.offsetY * HEIGHT) / canvas.clientHeight];
    context.globalCompositeOperation = brush.erases ? "destination-out" : "source-over";
    Object.assign(context, { strokeStyle: hexOf(brush.color), lineWidth: brush.size });
    context.beginPath();
    context.moveTo(...(last ?? point));
    context.lineTo(...point);
    context.stroke();
    last = point;
  };
  let keeping = Promise.resolve();
  const keep = async () => {
    const isPainted = context.getImageData(0, 0, WIDTH, HEIGHT).data.some(Boolean);
    const file = isPainted ? (await keepUpload(await canvasToBlob(canvas), "sketch.png")).name : undefined;
    // A gesture leaves the pad standing, for the stroke that may have begun meanwhile.
    change(() => (body.file = file), `stroke ${key} ${file}`);
  };
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    paint(event);
  });
  canvas.addEventListener("pointermove", (event) => last && paint(event));
  canvas.addEventListener("lostpointercapture", () => {
    last = null;
    keeping = keeping.then(keep);
  });

  const useBrush = (settings) => (eraser.ariaPressed = Object.assign(brush, settings).erases);
  const eraser = button("Eraser", () => useBrush({ erases: !brush.erases }), {
    look: "chip",
    "aria-pressed": brush.erases,
  });
  return [
    canvas,
    colorPicker(brush.color, (color) => useBrush({ color, erases: false })),
    slider("Brush size", brush.size, (size) => useBrush({ size }), { min: 8, max: 120, step: 4, caption: "Brush" }),
    h(
      "div.row.tight",
      h("span.hint.grow", "Blank is ignored."),
      eraser,
      button("Wipe", () => change(() => (body.file = undefined)), { look: "chip" }),
    ),
  ];
}
