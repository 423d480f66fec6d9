// Adds image files to a collection, then searches it for an example and prints a JSON line for each hit.
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { connect } from "./client.js";

const USAGE = "node main.js [--server HOST:PORT] [--collection NAME] --example FILE [--box X,Y,W,H] [FILE_TO_ADD...]";

async function add(client, collection, files) {
  for (const file of files) {
    const images = [{ id: file, data: await readFile(file) }];
    const request = { collection, images, requestId: randomUUID(), createCollection: true };
    const { results } = await client.call("AddImages", request);
    for (const { id, failure } of results) if (failure) console.error(`${id}: ${failure.message}`);
  }
  // The images are stored now, and decoded in the background.
  for (let done = false; !done; ) {
    const reply = await client.call("Wait", { collection });
    if (!reply.done && reply.status.problems.length) throw new Error(reply.status.problems[0]);
    done = reply.done;
  }
  const { images } = await client.call("ListImages", { collection, state: "IMAGE_STATE_FAILED" });
  for (const { id, failure } of images) console.error(`${id}: ${failure.message}`);
}

async function search(client, collection, file, box) {
  const query = { like: { examples: [{ data: await readFile(file), box }] } };
  const { hits } = await client.call("Search", { collection, query, top: 10 });
  for (const { imageId, score, box } of hits) console.log(JSON.stringify({ imageId, score, box }));
}

function parseBox(text) {
  const [x, y, width, height] = text.split(",").map(Number);
  return { x, y, width, height };
}

let client;
try {
  const text = { type: "string" };
  const options = { server: text, collection: text, example: text, box: text };
  const { values, positionals: files } = parseArgs({ options, allowPositionals: true });
  const { server = "localhost:50051", collection = "node-example", example, box } = values;
  if (!example) throw new Error(`usage: ${USAGE}`);

  client = connect(server, process.env.COLOSEEK_TOKEN);
  if (files.length) await add(client, collection, files);
  await search(client, collection, example, box && parseBox(box));
} catch (error) {
  console.error(error.reason ? `${error.reason}: ${error.details}` : error.message);
  process.exitCode = 1;
} finally {
  client?.close();
}
