// A search as a JSON document, which is what is saved, exported and reopened; and its hits as CSV.

import { openCollection, untilOpen } from "../collection/status.js";
import { confirmed } from "../lib/dialogs.js";
import { fromBase64 } from "../lib/files.js";
import { call, collectionName } from "../server/api.js";
import { blank, currentQuery, reopen, search, view } from "./state.js";
import { fromText, toText } from "./text.js";
import { asRoot, fromQuery } from "./tree.js";
import { keepUpload, uploads, uploadsIn } from "./uploads.js";

const FORMAT = "coloseek search 1";
const FORMULA = /^[\s\p{C}]*[=+\-@＝＋－＠]|^[\t\r\n]/u;

export async function toDocument() {
  const query = currentQuery();
  const files = uploadsIn(query).map((name) => [name, uploads.get(name).data]);
  const { where, marks, feedback, zoom, expand } = search.value;
  return {
    format: FORMAT,
    collection: collectionName.value,
    query: await toText(query),
    where: where ?? "",
    feedback,
    marks,
    zoom,
    expand,
    files: Object.fromEntries(files),
  };
}

export async function openDocument(saved) {
  if (saved?.format !== FORMAT) throw new Error("this file holds no search of ColoSeek's");
  await untilOpen();
  const opened = await readSearch(saved);
  const own = String(saved.collection);
  if (own !== collectionName.value) {
    const explanation = `It was made in “${own}”, which is not on this server, or not open to your token.`;
    if (await canOpen(own)) openCollection(own);
    else if (
      !(await confirmed("This search is from another collection", explanation, `Run it on “${collectionName.value}”`))
    )
      return;
  }
  reopen(opened);
  view.set("grid");
}

async function canOpen(collection) {
  try {
    return Boolean(await call("GetCollection", { collection }));
  } catch (error) {
    if (error.reason === "UNAVAILABLE") throw error;
    return false;
  }
}

/** The state of a search, from the fields of a document or a link. */
export async function readSearch({ query, where, feedback, marks = [], zoom = [], expand, files = {} }) {
  const names = [];
  for (const [name, data] of Object.entries(files)) {
    names.push([name, (await keepUpload(new Blob([fromBase64(data)]), name)).name]);
  }
  const opened = { ...blank(), where: where ? String(where) : null, expand: Boolean(expand) };
  if (query) opened.root = asRoot(fromQuery(await fromText(query, names)));
  Object.assign(opened.feedback, structuredClone(feedback));
  const { judgements, choices, pairs } = opened.feedback;
  if (![marks, zoom, judgements, choices, pairs].every((list) => Array.isArray(list) && list.every(Boolean))) {
    throw new Error("the feedback in this file is damaged");
  }
  return { ...opened, ...structuredClone({ marks, zoom }) };
}

/** Scores are rounded down, so that what falls short of 0.5 never reads as 0.5. */
export function toHits(items) {
  const rounded = (key, it) =>
    typeof it !== "number" ? it : key === "score" ? Math.floor(1e4 * it + 1e-6) / 1e4 : Math.round(10 * it) / 10;
  return JSON.parse(
    JSON.stringify(
      items.map(({ image, hit }) => hit ?? { imageId: image.id }),
      rounded,
    ),
  );
}

/** The id comes first: a spreadsheet that splits at semicolons heeds a quote only at the start of a line. */
export function toCsv(hits) {
  const rows = hits.map(({ imageId, score, box, mirrored }, at) => {
    const { x, y, width, height } = box ?? {};
    return [textCell(imageId), at + 1, score, x, y, width, height, mirrored];
  });
  const header = ["id", "rank", "score", "x", "y", "width", "height", "mirrored"];
  return `\ufeff${[header, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

const textCell = (text) => `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
