// The surface of the map, on which pictures can be dragged together and apart.

import { toast } from "../lib/dialogs.js";
import { h, svg } from "../lib/dom.js";
import { addPair } from "../search/feedback.js";
import { picture } from "../server/images.js";
import { viewResult } from "../viewer/viewer.js";
import { spaceOut } from "./spacing.js";

const COVERED = 0.4; // the share of the plane that the pictures take
const LARGEST_SIDE = 130;
const MARKER_PICTURE = 160;
const DRAG_PIXELS = 6;

/** `places` has each picture's center by id. It is updated, so that the next map can glide from this one. */
export function mapPlane(points, links, images, places, lifetime) {
  const ids = points.map((it) => it.imageId);
  const lines = links.map((it) => svg("line", { style: { opacity: 0.35 + 0.65 * it.similarity } }));
  const markers = ids.map((id) =>
    h(
      "button.marker",
      { type: "button", "aria-label": id, title: id },
      images.has(id) && picture(images.get(id), MARKER_PICTURE),
    ),
  );
  const element = h("div.plane", svg("svg", { "aria-hidden": true }, lines), markers);
  let side = 0;

  const move = (at, { x, y }) => {
    markers[at].style.translate = `${x}px ${y}px`;
    links.forEach(({ first, second }, link) => {
      const end = [first, second].indexOf(at) + 1;
      if (end) for (const [axis, value] of Object.entries({ x, y })) lines[link].setAttribute(axis + end, value);
    });
  };
  ids.forEach((id, at) => places.has(id) && move(at, places.get(id)));
  const resizes = new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = element;
    if (!width) return;
    // It ends where the screen does, whatever stands above it.
    const above = `${Math.round(element.getBoundingClientRect().top + scrollY)}px`;
    requestAnimationFrame(() => element.style.setProperty("--above", above));
    side = Math.min(LARGEST_SIDE, Math.sqrt((COVERED * width * height) / points.length));
    element.style.setProperty("--side", `${0.88 * side}px`);
    spaceOut(points, width, height, side).forEach((place, at) => {
      places.set(ids[at], place);
      move(at, place);
    });
  });
  resizes.observe(element);
  lifetime.addEventListener("abort", () => resizes.disconnect());

  const distance = (at, { x, y }) => Math.hypot(places.get(ids[at]).x - x, places.get(ids[at]).y - y);
  /** What it would mean to let go here: together with the picture beneath, or apart from the one that was nearest. */
  const meaning = (at, place) => {
    const nearest = (to) =>
      ids
        .map((_, it) => it)
        .filter((it) => it !== at)
        .sort((a, b) => distance(a, to) - distance(b, to))[0];
    if (ids.length < 2) return null;
    if (distance(nearest(place), place) < 0.5 * side) return { other: nearest(place), apart: false };
    const home = places.get(ids[at]);
    return distance(nearest(home), place) > distance(nearest(home), home) + side
      ? { other: nearest(home), apart: true }
      : null;
  };
  const hint = (pair) =>
    markers.forEach((it, at) => (it.dataset.pair = at === pair?.other ? (pair.apart ? "apart" : "together") : ""));

  const relate = (at, { other, apart }) => {
    addPair(ids[at], ids[other], apart);
    toast(`Noted: ${ids[at]} and ${ids[other]} ${apart ? "do not belong" : "belong"} together.`);
  };

  let begun = null; // a pair of which the keyboard has named one picture
  const onKey = (at, { key, ctrlKey, metaKey }) => {
    if (ctrlKey || metaKey || !(key === "t" || key === "a")) return;
    if (begun && begun.other !== at) relate(at, { ...begun, apart: key === "a" });
    hint((begun = begun ? null : { other: at, apart: key === "a" }));
  };

  markers.forEach((marker, at) => {
    marker.addEventListener("keydown", (event) => onKey(at, event));
    let [start, pair, isDragged] = [null, null, false];
    marker.addEventListener("pointerdown", (event) => {
      marker.setPointerCapture(event.pointerId);
      [start, pair, isDragged] = [event, null, false];
    });
    marker.addEventListener("pointermove", (event) => {
      if (!start) return;
      const [dx, dy] = [event.pageX - start.pageX, event.pageY - start.pageY];
      if (!(isDragged ||= Math.hypot(dx, dy) > DRAG_PIXELS)) return;
      const place = { x: places.get(ids[at]).x + dx, y: places.get(ids[at]).y + dy };
      marker.classList.add("dragged");
      move(at, place);
      hint((pair = meaning(at, place)));
    });
    const letGo = () => {
      [start, pair] = [null, null];
      marker.classList.remove("dragged");
      hint((begun = null));
      move(at, places.get(ids[at]));
    };
    // Only a release makes a pair. A touch that scrolls the page ends without one.
    marker.addEventListener("pointerup", () => pair && relate(at, pair));
    marker.addEventListener("lostpointercapture", letGo);
    addEventListener("keydown", ({ key }) => key === "Escape" && letGo(), { signal: lifetime });
    marker.addEventListener(
      "click",
      ({ detail }) => (isDragged && detail) || viewResult({ image: images.get(ids[at]) }),
    );
  });
  return { element, markers };
}
