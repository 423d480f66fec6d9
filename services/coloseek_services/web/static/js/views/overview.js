// A few pictures that stand for all. Picking one narrows the overview to its group.

import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { currentQuestion } from "../search/results.js";
import { change, view } from "../search/state.js";
import { call } from "../server/api.js";
import { THUMBNAIL, getImages, picture } from "../server/images.js";
import { viewResult } from "../viewer/viewer.js";
import { activeSet } from "../search/active.js";
import { emptyState, loadingView } from "./states.js";

const GROUPS = 12;
const SAMPLES = 3;
const MOST_ALONE = 200;

export const overviewView = (lifetime) => loadingView(lifetime, currentQuestion, draw);

async function draw(abort) {
  const question = currentQuestion();
  const { zoom } = question;
  const reply = await call("Overview", { active: await activeSet(question, abort), groups: GROUPS }, abort);
  // A lone group, such as one of copies, cannot be split. Its samples are all its pictures.
  if (reply.groups.length === 1) {
    const [{ imageId, sampleIds }] = reply.groups;
    reply.groups = [imageId, ...sampleIds.slice(0, MOST_ALONE)].map((id) => ({ imageId: id, size: 1, sampleIds: [] }));
  }
  const ids = reply.groups.flatMap((it) => [it.imageId, ...it.sampleIds.slice(0, SAMPLES)]);
  const images = await getImages([...ids, ...zoom.map((it) => it.closest)], abort);
  const groups = reply.groups.filter((it) => images.has(it.imageId));
  const about = reply.exact ? "" : "about ";
  const shown = reply.groups.map((it) => it.imageId);

  const card = ({ imageId, size, sampleIds }) => {
    const isAlone = Number(size) === 1;
    const onclick = () =>
      isAlone ? viewResult({ image: images.get(imageId) }) : change((it) => it.zoom.push({ shown, closest: imageId }));
    const samples = sampleIds.slice(0, SAMPLES).flatMap((id) => images.get(id) ?? []);
    return h(
      "button.pile",
      { type: "button", onclick },
      h(
        "span.mosaic",
        [images.get(imageId), ...samples].map((it) => picture(it, THUMBNAIL)),
      ),
      h("span.name", isAlone ? imageId : about + count(size, "picture")),
    );
  };
  const isGrouped = groups.some((it) => it.size > 1);
  const summary = about + count(reply.images, "picture") + (isGrouped ? ` in ${count(groups.length, "group")}` : "");
  return [
    h(
      "div.summary",
      trail(zoom, images),
      h("strong", { role: "status" }, summary),
      isGrouped && h("span.hint", "Pick a group to zoom in."),
      zoom.length > 0 && button("Show them as a grid", () => view.set("grid"), { symbol: "grid", look: "chip" }),
    ),
    groups.length
      ? h("div.piles", groups.map(card))
      : emptyState("overview", "Nothing to group", "No picture is a sure match for this search."),
  ];
}

/** The way back out. */
function trail(zoom, images) {
  const backTo = (depth) => () => change((it) => it.zoom.splice(depth));
  const step = ({ closest }, at) =>
    h(
      "button.trail-step",
      { type: "button", "aria-label": `Back to level ${at + 1}`, onclick: backTo(at + 1) },
      images.has(closest) && picture(images.get(closest), THUMBNAIL),
    );
  return (
    zoom.length > 0 &&
    h(
      "nav.row.tight",
      { "aria-label": "Zoom" },
      button("All", backTo(0), { symbol: "previous", look: "chip" }),
      zoom.map(step),
    )
  );
}
