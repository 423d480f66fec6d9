// Lays pictures out in rows that fill the width. Plain arithmetic, so it is quick for any number of them.

const GAP = 8;
const HEADING_HEIGHT = 56;
const [NARROWEST, WIDEST] = [0.75, 2.4];

/** An item is {image} or {heading}. Returns a place {left, top, width, height} for each, in order. */
export function layOut(items, width, rowHeight) {
  const places = [];
  let top = 0;
  let row = [];
  const heightToFill = (aspects) => (width - GAP * (aspects.length - 1)) / aspects.reduce((sum, it) => sum + it, 0);
  const closeRow = (height) => {
    let left = 0;
    for (const aspect of row) {
      places.push({ left, top, width: aspect * height, height });
      left += aspect * height + GAP;
    }
    if (row.length) top += height + GAP;
    row = [];
  };
  for (const { image, heading } of items) {
    if (heading) {
      closeRow(rowHeight);
      places.push({ left: 0, top, width, height: HEADING_HEIGHT });
      top += HEADING_HEIGHT;
      continue;
    }
    const aspect = Math.min(WIDEST, Math.max(NARROWEST, image.width / image.height || 1));
    // A row ends before a picture or after it, whichever leaves it nearer to the height that is asked for.
    if (row.length && heightToFill(row) * heightToFill([...row, aspect]) < rowHeight ** 2) closeRow(heightToFill(row));
    row.push(aspect);
    if (heightToFill(row) <= rowHeight) closeRow(heightToFill(row));
  }
  closeRow(rowHeight);
  return places;
}

/** The index of the first place that reaches below `y`. */
export function firstBelow(places, y) {
  let [low, high] = [0, places.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (places[middle].top + places[middle].height > y) high = middle;
    else low = middle + 1;
  }
  return low;
}
