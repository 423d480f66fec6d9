// A collection's settings.

import { problem, select } from "../lib/controls.js";
import { openDialog, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { call, collectionName, post } from "../server/api.js";
import { write } from "./status.js";

const DETAILS = {
  0: "Automatic, by each picture",
  1: "Up to 640 pixels",
  2: "Up to 1,280 pixels",
  3: "Up to 1,920 pixels",
  4: "Up to 2,560 pixels",
};

export async function showSettings() {
  const [{ collection }, { networks }] = await Promise.all([call("GetCollection"), post("ListCollections", {})]);
  const { detail } = collection;
  const setDetail = async (chosen) => {
    await write("UpdateCollection", { detail: Number(chosen) });
    toast("Saved. It holds for the pictures that are added from now on.");
  };
  openDialog(
    `Settings of ${collectionName.value}`,
    h("section", h("h3", "Detail"), select("Detail", DETAILS, String(detail), setDetail)),
    h(
      "p.hint",
      "More detail finds smaller things in large pictures, and takes more room and time. ",
      "Pictures that are here keep theirs until their files are added again.",
    ),
    h("section", h("h3", "Pretrained network"), networkChoice(collection.network, networks)),
  );
}

function networkChoice(network, allowed) {
  const about = "A network finds a thing in another pose or light, and more of a kind. Indexing takes longer with it.";
  if (!network && !allowed.length) {
    return h("p.hint", `${about} Whoever runs this server can allow one in COLOSEEK_NETWORKS.`);
  }
  const outcome = h("div", { role: "status" }, h("p.hint", about));
  const choose = async (chosen) => {
    picker.disabled = true;
    fill(outcome, h("p.hint", chosen ? "The server is getting the network…" : "Saving…"));
    try {
      await write("UpdateCollection", { network: chosen });
      network = chosen;
      fill(outcome, h("p.hint", "Saved. Searches go on as before until every picture has been looked at again."));
    } catch (error) {
      fill(outcome, problem(error));
    }
    Object.assign(picker, { disabled: false, value: network });
  };
  const names = [...allowed, network].filter(Boolean).map((name) => [name, name]);
  const picker = select("Pretrained network", new Map([["", "None"], ...names]), network, choose);
  return [picker, outcome];
}
