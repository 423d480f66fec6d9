// The filter's card: what the metadata hold, to be ticked, and the filter as text.

import { edition, status } from "../collection/status.js";
import { field, form, iconButton, problem } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { newest } from "../lib/tasks.js";
import { FOLDER, conditionsOf } from "../search/conditions.js";
import { change, search } from "../search/state.js";
import { call } from "../server/api.js";
import { facetSection } from "./facets.js";

const MOST_FOLDERS = 10_000;

/** It is made once, and follows the filter by itself. */
export function filterCard() {
  const list = h("div.facets.dims");
  const text = field("Filter as text", { class: "code grow", spellcheck: "false" });
  const show = (...sections) => {
    list.ariaBusy = false;
    // A field that is being typed in stays as it is.
    const kept = list.querySelector(":scope > :has(input:focus:not([type=checkbox]))");
    const at = sections.findIndex((it) => it.dataset.key === kept?.dataset.key);
    const lists = () => [...list.querySelectorAll(".options")].map((it) => [it.parentNode.dataset.key, it]);
    const scrolled = new Map(lists().map(([key, it]) => [key, it.scrollTop]));
    if (kept && at >= 0) {
      for (const it of [...list.children]) if (it !== kept) it.remove();
      kept.before(...sections.slice(0, at));
      kept.after(...sections.slice(at + 1));
    } else fill(list, sections);
    for (const [key, it] of lists()) it.scrollTop = scrolled.get(key) ?? 0;
  };
  const draw = newest(
    async (abort) => {
      list.ariaBusy = true;
      const where = await conditionsOf(search.value.where, abort);
      const facets = await facetsUnder(where, abort);
      const sections = await Promise.all(facets.map((it, at) => facetSection(it, where, at)));
      abort.throwIfAborted();
      const none = where.length
        ? "No picture that passes has metadata."
        : "These pictures have no metadata to filter by.";
      show(...(sections.length ? sections : [h("p.hint", none)]));
    },
    (error) => {
      drawn = error.reason === "UNAVAILABLE" ? null : drawn; // so that it is tried again
      show(problem(error));
    },
  );
  let [written, drawn] = [null, null];
  const follow = () => {
    const { where } = search.value;
    if (where !== written) text.value = (written = where) ?? "";
    const now = status.value && where !== null ? JSON.stringify([where, edition.value]) : null;
    if (now && now !== drawn) draw();
    drawn = now;
  };
  for (const source of [search, status]) source.watch(follow);
  const remove = iconButton("close", "Remove the filter", () => change((it) => (it.where = null)));
  return h(
    "section.card.filter",
    { "aria-label": "Filter", tabindex: -1 },
    h("header", h("h3.grow", "Filter"), remove),
    list,
    form(() => change((it) => (it.where = text.value.trim())), text),
  );
}

/** The folders come first, and all of them, since a tree adds up their counts. */
async function facetsUnder(where, abort) {
  const isFolders = (it) => it.key === FOLDER && it.type === "text";
  const { facets } = await call("GetFacets", { where }, abort);
  const all = { where, keys: [FOLDER], top: MOST_FOLDERS };
  const folders = facets.find(isFolders)?.more ? (await call("GetFacets", all, abort)).facets : facets;
  const hasFolders = (it) => isFolders(it) && it.values.some(({ value }) => value.text);
  return [...folders.filter(hasFolders), ...facets.filter((it) => !isFolders(it))];
}
