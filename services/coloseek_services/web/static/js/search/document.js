// A search as a JSON document, which is what is saved, exported and reopened; and its hits as CSV.

import { collections, openCollection } from "../collection/status.js";
import { fromBase64 } from "../lib/files.js";
import { collectionName } from "../server/api.js";
import { results } from "./results.js";
import { blank, change, currentQuery, search, view } from "./state.js";
import { fromText, toText } from "./text.js";
import { asRoot, fromQuery, replaceAll } from "./tree.js";
import { keepUpload, uploads } from "./uploads.js";

const FORMAT = "coloseek search 1";
const FORMULA = /^[\s\p{C}]*[=+\-@＝＋－＠]|^[\t\r\n]/u;

export async function toDocument() {
  const query = currentQuery();
  const files = [];
  await replaceAll(query, "file", ({ file }) => files.push([file, uploads.get(file).data]));
  const { where, marks, feedback } = search.value;
  return {
    format: FORMAT,
    collection: collectionName.value,
    query: await toText(query),
    where: where ?? "",
    feedback,
    marks,
    learned: results.value.reply?.learned,
    hits: results.value.items.map(({ image, hit }) => hit ?? { imageId: image.id }),
    files: Object.fromEntries(files),
  };
}

export async function openDocument(saved) {
  if (saved?.format !== FORMAT) throw new Error("this file holds no search of ColoSeek's");
  const opened = await readSearch(saved);
  if (saved.collection !== collectionName.value && collections.value.includes(saved.collection)) {
    await openCollection(saved.collection);
  }
  change((it) => Object.assign(it, opened));
  view.set("grid");
}

/** The state of a search, from the fields of a document or a link. */
export async function readSearch({ query, where, feedback, marks = [], files = {} }) {
  const names = [];
  for (const [name, data] of Object.entries(files)) {
    names.push([name, (await keepUpload(new Blob([fromBase64(data)]), name)).name]);
  }
  const opened = { ...blank(), where: where ? String(where) : null };
  if (query) opened.root = asRoot(fromQuery(await fromText(query, names)));
  Object.assign(opened.feedback, structuredClone(feedback));
  const { judgements, choices, pairs } = opened.feedback;
  if (![marks, judgements, choices, pairs].every((list) => Array.isArray(list) && list.every(Boolean))) {
    throw new Error("the feedback in this file is damaged");
  }
  return { ...opened, marks: structuredClone(marks) };
}

/** The id comes first: a spreadsheet that splits at semicolons heeds a quote only at the start of a line. */
export function toCsv() {
  const rows = results.value.items.map(({ image, hit }, at) => {
    const { x, y, width, height } = hit?.box ?? {};
    return [textCell(image.id), at + 1, hit?.score, x, y, width, height, hit?.mirrored];
  });
  const header = ["id", "rank", "score", "x", "y", "width", "height", "mirrored"];
  return `\ufeff${[header, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

const textCell = (text) => `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
