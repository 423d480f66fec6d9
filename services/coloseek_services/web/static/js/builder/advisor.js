// A few plain questions, from which the server chooses how pictures are compared.

import { write } from "../collection/status.js";
import { button, checkbox, choice, problem, select } from "../lib/controls.js";
import { openDialog, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { newest } from "../lib/tasks.js";
import { change } from "../search/state.js";
import { call } from "../server/api.js";
import { GOALS } from "./goal.js";

const DOMAINS = { broad: "Of all sorts", narrow: "Of one kind, taken alike" };
const INVARIANCES = {
  viewpoint: "The viewpoint",
  shading: "Shading",
  highlights: "Highlights",
  brightness: "Brightness",
  light_color: "The color of the light",
};
const WAYS = {
  appearance: "their colors and textures, and a little by where those lie",
  composition: "where their colors and textures lie",
  color: "their colors alone",
  texture: "their textures, which light changes little",
  layout: "their layout alone",
};

export function showAdvisor({ body }) {
  const needs = { goal: "GOAL_UNSPECIFIED", domain: "broad", invariantTo: [], ...body.needs };
  const questions = h("div.questions");
  const verdict = h("div.advice", { role: "status" });

  const advise = newest(
    async (abort) => fill(verdict, adviceView((await call("Advise", { needs }, abort)).advice)),
    (error) => fill(verdict, problem(error)),
  );
  const answer = (answers) => {
    Object.assign(needs, answers);
    const question = (words, ...controls) => h("section", h("h3", words), h("div.row", controls));
    const toggle = (word, isOn) =>
      answer({ invariantTo: isOn ? [...needs.invariantTo, word] : needs.invariantTo.filter((it) => it !== word) });
    fill(
      questions,
      question(
        "What are you looking for?",
        select("Goal", { GOAL_UNSPECIFIED: "I am not sure", ...GOALS }, needs.goal, (goal) => answer({ goal })),
      ),
      question(
        "What are the pictures like?",
        choice("Domain", DOMAINS, needs.domain, (domain) => answer({ domain })),
      ),
      question(
        "What may differ from your example?",
        Object.entries(INVARIANCES).map(([word, words]) =>
          checkbox(words, needs.invariantTo.includes(word), (isOn) => toggle(word, isOn)),
        ),
      ),
      question(
        "Anything else?",
        checkbox("It may be partly hidden", needs.occlusion, (occlusion) => answer({ occlusion })),
        checkbox("Black, gray and white matter", needs.darkOrWhite, (darkOrWhite) => answer({ darkOrWhite })),
      ),
    );
    advise();
  };
  const use = () => {
    change(() => Object.assign(body, { needs, feature: undefined }));
    dialog.close();
  };
  const dialog = openDialog(
    "How should pictures be compared?",
    questions,
    verdict,
    h("div.row.end", button("Search this way", use, { look: "primary" })),
  );
  answer({});
}

function adviceView({ feature, reasons, missing }) {
  const add = async () => {
    await write("AddFeature", { feature: missing });
    toast("It is being computed in the background. The results change once it is ready.");
  };
  return [
    h("p", `Pictures will be compared by ${plainly(feature)}.`),
    missing &&
      h(
        "p",
        `Comparing them by ${plainly(missing)} would do better, but must be prepared first. `,
        button("Prepare it", add, { look: "link needs-admin" }),
      ),
    h(
      "details",
      h("summary", "For experts: why ", h("code", feature)),
      h(
        "ul",
        reasons.map((it) => h("li", it)),
      ),
    ),
  ];
}

const plainly = (feature) =>
  Object.hasOwn(WAYS, feature) ? WAYS[feature] : "colors in a form that such changes disturb less";
