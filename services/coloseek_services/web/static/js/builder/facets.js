// One key of the metadata in the filter's card: a tree of folders, a list of values, or a range.

import { button, checkbox, field, problem } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { newest } from "../lib/tasks.js";
import { number, quoted, sentence } from "../lib/words.js";
import { FOLDER, boundIn, chosenIn, clearKey, literal, setBound, setChosen } from "../search/conditions.js";
import { call } from "../server/api.js";

const OPEN_AT_FIRST = 4;
const SHORT_LIST = 12;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

const unfolded = new Map(); // what the user has opened or closed, which outlasts a redrawing
const sought = new Map(); // likewise, what was typed above a list of values

export async function facetSection(facet, where, at) {
  const { key, type } = facet;
  const isUsed = where.some((it) => it.key === key);
  const draw = "lowest" in facet ? range : key === FOLDER && type === "text" ? folderTree : valueList;
  const name = `${type} ${key}`;
  const toggle = () => unfolded.set(name, !section.open);
  const section = h(
    "details.facet",
    { "data-key": name, "aria-label": key, open: unfolded.get(name) ?? (isUsed || at < OPEN_AT_FIRST) },
    h("summary", { onclick: toggle }, sentence(key)),
    isUsed && button("Any", () => clearKey(key), { look: "link", "aria-label": `Any ${key}` }),
    await draw(facet, where),
  );
  return section;
}

function option(words, images, isChosen, onToggle) {
  return h("div.option", checkbox(words, isChosen, onToggle), images && h("span.hint", number(images)));
}

async function valueList({ key, type, values, more }, where) {
  const chosen = chosenIn(where, key);
  const list = h("div.options");
  const row = (written, words, images) =>
    option(words, images, chosen.includes(written), (isOn) =>
      setChosen(key, (all) => (isOn ? [...all, written] : all.filter((it) => it !== written))),
    );
  const rows = (found) =>
    found.map(({ value, images }) =>
      row(literal(value), type === "flag" ? (value.flag ? "yes" : "no") : value.text || "(empty)", images),
    );
  const find = newest(
    async (abort, containing) => {
      sought.set(key, containing);
      if (!containing) return showAll();
      const { facets } = await call("GetFacets", { where, keys: [key], containing }, abort);
      const found = rows(facets.find((it) => it.type === type)?.values ?? []);
      fill(list, found.length ? found : h("p.hint", "No value has that in it."));
    },
    (error) => fill(list, problem(error)),
  );
  const listed = values.map((it) => literal(it.value));
  const unlisted = chosen.filter((it) => it.startsWith('"') && type === "text" && !listed.includes(it));
  const showAll = () =>
    fill(
      list,
      unlisted.map((it) => row(it, it.slice(1, -1).replaceAll('""', '"'))),
      rows(values),
      more && h("p.hint", "There are more. Type a part of one."),
    );
  const value = (values.length > SHORT_LIST && sought.get(key)) || "";
  await find(value);
  const oninput = ({ target }) => find(target.value);
  return [values.length > SHORT_LIST && field(`Find in ${key}`, { value, oninput }), list];
}

function folderTree({ key, values }, where) {
  const chosen = chosenIn(where, key);
  const root = { images: 0, below: new Map() };
  for (const { value, images } of values.filter((it) => it.value.text)) {
    let node = root;
    for (const step of value.text.split("/")) {
      if (!node.below.has(step)) node.below.set(step, { images: 0, below: new Map() });
      node = node.below.get(step);
      node.images += Number(images);
    }
  }
  const branch = (name, { images, below }, path, isWithin) => {
    const written = quoted(path);
    const isBelow = (it) => it.startsWith(`${written.slice(0, -1)}/`);
    const isChosen = isWithin || chosen.includes(written);
    const toggle = (isOn) =>
      setChosen(key, (all) => [...all.filter((it) => it !== written && !isBelow(it)), ...(isOn ? [written] : [])]);
    const row = option(name || "/", images, isChosen, toggle);
    row.querySelector("input").disabled = isWithin;
    const children = h("div.subfolders");
    const unfold = (isOpen) => {
      fold.ariaExpanded = isOpen;
      fill(children, isOpen && branches(below, `${path}/`, isChosen));
    };
    const flip = () => unfold(unfolded.set(`/${path}`, fold.ariaExpanded !== "true").get(`/${path}`));
    const fold = button("", flip, { symbol: "next", look: "unfold", "aria-label": `Folders in ${path}` });
    fold.disabled = below.size === 0;
    row.prepend(fold);
    unfold(unfolded.get(`/${path}`) ?? (chosen.some(isBelow) || images === total));
    return h("div", { "data-key": path }, row, children);
  };
  const branches = (below, above, isWithin) =>
    [...below.keys()].sort(inOrder).map((name) => branch(name, below.get(name), above + name, isWithin));
  const total = [...root.below.values()].reduce((sum, it) => sum + it.images, 0);
  return h("div.options", branches(root.below, "", false));
}

function range({ key, type, lowest, highest }, where) {
  const isTime = type === "time";
  const ends = [lowest, highest].map((it) => (isTime ? it.time.slice(0, 10) : literal(it)));
  const bound = (words, test, placeholder) => {
    const value = boundIn(where, key, test);
    const kind = isTime
      ? { type: "date", max: "9999-12-31", value: value.slice(0, 10) }
      : { type: "number", step: "any", value };
    const input = field(`${key} ${words}`, { ...kind, placeholder, onchange: () => setBound(key, test, input.value) });
    return h("label", h("span.hint", sentence(words)), input);
  };
  return [
    h("div.range", bound("from", "atLeast", ends[0]), bound("to", "atMost", ends[1])),
    isTime && h("p.hint", `The pictures are from ${ends[0]} to ${ends[1]}.`),
  ];
}
