// The editor of `pattern`: the picture that is searched for follows the weights, and rejected windows are marked.

import { button, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { trailing } from "../lib/tasks.js";
import { count, sentence } from "../lib/words.js";
import { change, search } from "../search/state.js";
import { group, leaf } from "../search/tree.js";
import { withBytes } from "../search/uploads.js";
import { call } from "../server/api.js";
import { rgbCanvas } from "../server/arrays.js";
import { exampleRows } from "./examples.js";

const COMBINATIONS = {
  COMBINATION_UNSPECIFIED: "Average those that agree",
  COMBINATION_ALL: "Average each kind",
  COMBINATION_EACH: "Search for each",
};

// By node, so that a redrawn card shows its picture at once.
const answers = new WeakMap();

export function patternEditor(node, context) {
  const { body } = node;
  const rows = exampleRows(body.examples);
  const preview = h("div.back-projection");
  const show = ({ reply, error }) => {
    const rejected = reply?.rejected ?? [];
    rows.forEach((row, at) => row.classList.toggle("rejected", rejected.includes(at)));
    fill(
      preview,
      h(
        "div.row",
        reply?.prototypes.map((it) => rgbCanvas(it.picture)),
        h("span.hint.grow", error ? sentence(error.message) : "What the search looks for"),
      ),
      rejected.length > 0 &&
        h(
          "p.notice.warning",
          h("span.grow", `${count(rejected.length, "unlike window")} left out`),
          !context.inUnit && button("Split off", () => splitOff(node, context.parent, rejected), { look: "link" }),
        ),
    );
  };
  const update = trailing(async () => {
    const asked = JSON.stringify(body);
    if (answers.get(node)?.asked !== asked) answers.set(node, { asked, ...(await backProject(body)) });
    show(answers.get(node));
  });
  search.watch((_, { gesture }) => gesture && update(), context.lifetime);
  update();
  const combine = (value) => change(() => (body.combine = value));
  const combining = select("Combine", COMBINATIONS, body.combine ?? "COMBINATION_UNSPECIFIED", combine);
  return [rows, preview, body.examples.length > 1 && h("label.setting", h("span.caption", "Combine"), combining)];
}

async function backProject(pattern) {
  try {
    return { reply: await call("BackProject", { pattern: await withBytes(pattern) }) };
  } catch (error) {
    return { error };
  }
}

/** The rejected windows become a pattern of their own, joined by OR. What applied to the leaf applies to both. */
function splitOff(node, parent, rejected) {
  const { examples } = node.body;
  const halves = [false, true].map((isRejected) => ({
    ...leaf("pattern", { ...node.body, examples: examples.filter((_, at) => rejected.includes(at) === isRejected) }),
    part: node.part,
  }));
  const both = { ...group("anyOf", halves), negated: node.negated, mirror: node.mirror };
  change((it) => {
    if (parent === it.root && parent.children.length === 1 && !parent.negated && parent.mirror === undefined)
      it.root = both;
    else parent.children.splice(parent.children.indexOf(node), 1, both);
  });
}
