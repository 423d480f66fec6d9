// Boxes, in pixels of the original picture. A size is {width, height}.

const PAPER_LONG_SIDE = 640; // the paper's windows are measured in a picture that is no larger
const GLOBAL_SHARE = 0.9;

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** In whole pixels, and cut to the picture. */
export function wholeBox({ x, y, width, height }, size) {
  const [left, top] = [clamp(Math.round(x), 0, size.width - 1), clamp(Math.round(y), 0, size.height - 1)];
  const [right, bottom] = [
    clamp(Math.round(x + width), left + 1, size.width),
    clamp(Math.round(y + height), top + 1, size.height),
  ];
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function between(a, b, size) {
  return wholeBox(
    { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) },
    size,
  );
}

/** As far as it stays inside. */
export function moved(box, dx, dy, size) {
  const [x, y] = [clamp(box.x + dx, 0, size.width - box.width), clamp(box.y + dy, 0, size.height - box.height)];
  return { ...box, x: Math.round(x), y: Math.round(y) };
}

export const middleOf = ({ width, height }) => ({ x: width / 2, y: height / 2 });

/** One of the paper's windows: "32", "64", "128" or "global". */
export function paperWindow(kind, center, size) {
  const shortSide = Math.min(size.width, size.height);
  const scale = Math.max(1, size.width / PAPER_LONG_SIDE, size.height / PAPER_LONG_SIDE);
  const side = Math.round(kind === "global" ? GLOBAL_SHARE * shortSide : Math.min(shortSide, kind * scale));
  const { x, y } = kind === "global" ? middleOf(size) : center;
  return moved({ x: x - side / 2, y: y - side / 2, width: side, height: side }, 0, 0, size);
}
