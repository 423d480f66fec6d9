// The copies of one picture, side by side.

import { edition } from "../collection/status.js";
import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { newest } from "../lib/tasks.js";
import { count, number, sentence } from "../lib/words.js";
import { conditionsOf } from "../search/conditions.js";
import { search } from "../search/state.js";
import { call } from "../server/api.js";
import { THUMBNAIL, getImages, picture } from "../server/images.js";
import { deleted } from "../viewer/facts.js";
import { viewResult } from "../viewer/viewer.js";
import { errorState } from "./states.js";

/** Checking takes long, so a change to the collection only takes away the copies that are gone or replaced. */
export function duplicatesView(lifetime) {
  const summary = h("div.summary", { role: "status" });
  const list = h("div.copy-groups");
  let [groups, progress, checked] = [[], null, null];

  const draw = () => {
    const again = checked !== edition.value && button("Check again", () => check(), { look: "link" });
    fill(
      summary,
      h("strong", groups.length || progress ? `${count(groups.length, "picture")} with copies` : "No copies"),
      h(
        "span.hint",
        progress ?? (search.value.where ? "Among the pictures that pass the filter." : "In the whole collection."),
      ),
      !progress && again,
    );
    const rows = groups.map((it) => (it.element ??= h("section.copies", it.map(copy))));
    if (rows.some((it, at) => it !== list.children[at]) || rows.length !== list.children.length) fill(list, rows);
  };
  const withImages = async (found, abort) => {
    const images = await getImages(
      found.flat().map((it) => it.imageId),
      abort,
    );
    const isThere = ({ imageId, image }) =>
      images.has(imageId) && (image ?? images.get(imageId)).version === images.get(imageId).version;
    const remaining = (copies) => copies.filter(isThere).map((it) => ({ ...it, image: images.get(it.imageId) }));
    return found.map(remaining).filter((it) => it.length > 1);
  };
  const check = newest(
    async (superseded) => {
      const abort = AbortSignal.any([superseded, lifetime]);
      [groups, progress, checked] = [[], "Checking…", edition.value];
      draw();
      const where = await conditionsOf(search.value.where, abort);
      for (let pageToken = ""; progress;) {
        const page = await call("FindDuplicates", { where, pageToken }, abort);
        const found = await withImages(
          page.groups.map(({ copies }) => copies.map((it, at) => ({ ...it, isBest: !at }))),
          abort,
        );
        groups = [...groups, ...found];
        pageToken = page.nextPageToken;
        progress = pageToken ? `Checked ${number(page.checked)} of ${number(page.total)}…` : null;
        draw();
      }
    },
    (error) => lifetime.aborted || (fill(summary), fill(list, errorState(error, check))),
  );
  edition.watch(async () => {
    const before = groups;
    const remaining = await withImages(before, lifetime);
    if (groups[0] === before[0]) draw((groups = [...remaining, ...groups.slice(before.length)]));
  }, lifetime);
  let filter;
  search.follow(({ where }) => filter === (where || "") || check((filter = where || "")), lifetime);
  return [summary, list];
}

function copy({ image, isBest, fileBytes, differences }) {
  const bytes = fileBytes >= 1e6 ? `${(fileBytes / 1e6).toFixed(1)} MB` : `${Math.ceil(fileBytes / 1e3)} kB`;
  return h(
    "figure",
    { "aria-label": image.id },
    h(
      "div.tile",
      h(
        "button.tile-open",
        { type: "button", "aria-label": image.id, onclick: () => viewResult({ image }) },
        picture(image, THUMBNAIL, "lazy"),
      ),
    ),
    h("div.name", { title: image.id }, image.id),
    h("div.hint", `${image.width} × ${image.height} · ${bytes}`),
    h(
      "div.row",
      isBest ? h("strong.grow", "Best copy") : h("span.grow", sentence(differences.join(", ") || "the same")),
      button("Delete", () => deleted(image), { look: "link needs-write" }),
    ),
  );
}
