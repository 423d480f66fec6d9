// A grid that keeps only the tiles near the window in the page, and that the arrow keys move through.

import { h } from "../lib/dom.js";
import { firstBelow, layOut } from "./rows.js";

const MARGIN = 500; // pixels above and below the window that are drawn too
const READ_AHEAD = 1500;

/** `makeTile` gets an item and returns an element with a `.tile-open` button. */
export function virtualGrid(makeTile, lifetime) {
  const element = h("div.grid");
  const tiles = new Map(); // by index
  let [items, places, more, width, current] = [[], [], null, 0, 0];

  const position = (at) => {
    for (const [side, pixels] of Object.entries(places[at])) tiles.get(at).style[side] = `${pixels}px`;
  };
  const mount = (at) => {
    if (tiles.has(at)) return;
    const tile = items[at].heading ? h("h2.grid-heading", items[at].heading) : makeTile(items[at]);
    tile.addEventListener("focusin", () => makeCurrent(at));
    // In the order of the ranking, for screen readers.
    element.insertBefore(tile, tiles.get(Math.min(...[...tiles.keys()].filter((it) => it > at))) ?? null);
    tiles.set(at, tile);
    position(at);
    setTabStop(at);
  };
  const unmount = (at) => {
    tiles.get(at).remove();
    tiles.delete(at);
  };

  // The grid is one stop for the Tab key: its current tile.
  const setTabStop = (at) =>
    tiles
      .get(at)
      ?.querySelectorAll("button")
      .forEach((it) => (it.tabIndex = at === current ? 0 : -1));
  const makeCurrent = (at) => {
    const before = current;
    current = at;
    [before, at].forEach(setTabStop);
  };

  const draw = () => {
    if (!width) return;
    const top = -element.getBoundingClientRect().top;
    const first = firstBelow(places, top - MARGIN);
    let end = first;
    while (end < places.length && places[end].top < top + innerHeight + MARGIN) end++;
    for (const at of [...tiles.keys()]) if ((at < first || at >= end) && at !== current) unmount(at);
    for (let at = first; at < end; at++) mount(at);
    if (element.offsetHeight < top + innerHeight + READ_AHEAD) more?.();
  };
  const arrange = () => {
    width = element.clientWidth;
    places = width ? layOut(items, width, Math.min(210, Math.max(125, width / 5))) : [];
    element.style.height = `${places.length && places.at(-1).top + places.at(-1).height}px`;
    for (const at of [...tiles.keys()]) (width ? position : unmount)(at);
    draw();
  };

  const neighbor = (key) => {
    const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
    const isSideways = key === "ArrowLeft" || key === "ArrowRight";
    const { left, width, top } = places[current];
    const offset = (at) => Math.abs(places[at].left + places[at].width / 2 - left - width / 2);
    let best = null;
    for (let at = current + step; at >= 0 && at < items.length; at += step) {
      if (items[at].heading || (!isSideways && places[at].top === top)) continue;
      if (best !== null && (isSideways || places[at].top !== places[best].top)) break;
      if (best === null || offset(at) < offset(best)) best = at;
    }
    return best ?? current;
  };
  element.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const at = neighbor(event.key);
    mount(at);
    tiles.get(at).querySelector(".tile-open").focus({ preventScroll: true });
    tiles.get(at).scrollIntoView({ block: "nearest" });
  });

  const resizes = new ResizeObserver(() => element.clientWidth !== width && requestAnimationFrame(arrange));
  resizes.observe(element);
  lifetime.addEventListener("abort", () => resizes.disconnect());
  for (const type of ["scroll", "resize"]) addEventListener(type, draw, { passive: true, signal: lifetime });

  /** Tiles whose item is the same as before stay. `fetchMore` is called when the end comes near. */
  const show = (newItems, fetchMore) => {
    const hadFocus = element.contains(document.activeElement);
    for (const at of [...tiles.keys()]) if (newItems[at] !== items[at]) unmount(at);
    if (newItems[current] !== items[current])
      current = Math.max(
        0,
        newItems.findIndex((it) => it.image),
      );
    [items, more] = [newItems, fetchMore];
    arrange();
    if (hadFocus && !element.contains(document.activeElement)) tiles.get(current)?.querySelector(".tile-open").focus();
  };
  return { element, show };
}
