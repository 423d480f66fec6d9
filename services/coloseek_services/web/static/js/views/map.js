// A map on which similar pictures lie near each other, with links between neighbors and a layer for each label.

import { button, checkbox } from "../lib/controls.js";
import { h, hueOf } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { currentQuestion } from "../search/results.js";
import { traitsOf } from "../search/tree.js";
import { undo } from "../search/state.js";
import { call } from "../server/api.js";
import { getImages } from "../server/images.js";
import { activeSet } from "../search/active.js";
import { weightMeters } from "./dialogue.js";
import { mapPlane } from "./plane.js";
import { emptyState, loadingView } from "./states.js";

const PROBABLE = 0.5;

export function mapView(lifetime) {
  const settings = { links: true, layers: new Set(), places: new Map() }; // they outlast a redrawing
  return loadingView(lifetime, currentQuestion, (abort) => draw(abort, settings));
}

async function draw(abort, settings) {
  const top = innerWidth < 700 ? 36 : 80;
  const question = currentQuestion();
  const { query, feedback, leaves } = question;
  const { zoom, ...active } = await activeSet(question, abort);
  const onlyRanks = query && !zoom.length && leaves.every((it) => traitsOf(it.node).ranks);
  const hits = onlyRanks && (await call("Search", { ...active, feedback, top }, abort)).hits;
  const mapped = hits ? { only: { ids: hits.map((it) => it.imageId) } } : { ...active, zoom };
  const { points, links, weights } = await call("MapImages", { active: mapped, count: top, feedback }, abort);
  if (!points.length) return emptyState("map", "Nothing to map", "No picture is a sure match for this search.");

  const plane = mapPlane(
    points,
    links,
    await getImages(
      points.map((it) => it.imageId),
      abort,
    ),
    settings.places,
    abort,
  );
  const has = (point, label) => point.labels[label] >= PROBABLE;
  const labels = [
    ...new Set(points.flatMap((point) => Object.keys(point.labels).filter((it) => has(point, it)))),
  ].sort();
  const showLayers = () => {
    const chosen = labels.filter((it) => settings.layers.has(it));
    plane.element.classList.toggle("layered", chosen.length > 0);
    plane.element.classList.toggle("unlinked", !settings.links);
    plane.markers.forEach((marker, at) => {
      const label = chosen.findLast((it) => has(points[at], it));
      marker.classList.toggle("in-layer", Boolean(label));
      marker.style.setProperty("--hue", label ? hueOf(labels.indexOf(label)) : "");
    });
  };
  const layer = (label, at) => {
    const toggle = ({ currentTarget }) => {
      if (!settings.layers.delete(label)) settings.layers.add(label);
      currentTarget.ariaPressed = settings.layers.has(label);
      showLayers();
    };
    return button(label, toggle, {
      look: "chip layer",
      "aria-pressed": settings.layers.has(label),
      style: { "--hue": hueOf(at) },
    });
  };
  showLayers();
  const pairs = feedback?.pairs.length ?? 0;
  return [
    h(
      "div.summary",
      h("strong", `${count(points.length, "picture")} by likeness`),
      h("span.hint.grow", "Drag one onto another that it belongs with, or away from a wrong neighbor."),
      checkbox("Links", settings.links, (links) => showLayers(Object.assign(settings, { links }))),
    ),
    labels.length > 0 && h("div.row.tight.layers", { role: "group", "aria-label": "Layers" }, labels.map(layer)),
    plane.element,
    pairs > 0 &&
      h(
        "section.learned",
        h(
          "p.grow",
          `The map follows the ${count(pairs, "pair")} that you made. `,
          button("Undo", undo, { look: "link" }),
        ),
        weightMeters(weights),
      ),
  ];
}
