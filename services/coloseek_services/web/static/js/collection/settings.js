// A collection's settings.

import { select } from "../lib/controls.js";
import { openDialog, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { call, collectionName } from "../server/api.js";
import { write } from "./status.js";

const DETAILS = {
  0: "Automatic, by each picture",
  1: "Up to 640 pixels",
  2: "Up to 1,280 pixels",
  3: "Up to 1,920 pixels",
  4: "Up to 2,560 pixels",
};

export async function showSettings() {
  const { detail } = (await call("GetCollection")).collection;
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
  );
}
