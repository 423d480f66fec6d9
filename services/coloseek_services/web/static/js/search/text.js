// Query text, read and written by the server. An upload's name stands in for its bytes.

import { post } from "../server/api.js";
import { replaceAll } from "./tree.js";
import { nameOf, uploads } from "./uploads.js";

const standIn = (name) => btoa(String.fromCharCode(...new TextEncoder().encode(name)));
const standIns = (names) => Object.fromEntries([...names].map(([written, kept]) => [written, standIn(kept)]));
const ownNames = () => [...uploads.keys()].map((name) => [name, name]);

export async function toText(query, abort) {
  if (!query) return "";
  const named = await replaceAll(query, "file", ({ file, ...rest }) => ({ ...rest, data: standIn(file) }));
  return (await post("text/format", { query: named, files: standIns(ownNames()) }, abort)).query;
}

/** `names` pairs each name in the text with the one that its upload is kept under. */
export async function fromText(text, names = ownNames()) {
  const { query } = await post("text/parse", { query: text, files: standIns(names) });
  return replaceAll(query, "data", ({ data, ...rest }) => ({ ...rest, file: nameOf(data) }));
}
