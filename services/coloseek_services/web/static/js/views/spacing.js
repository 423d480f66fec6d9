// Moves the points of a map just far enough apart for their pictures to be seen.

const ROUNDS = 60;

/** Points {x, y} from 0 to 1 become centers, in pixels, of squares with this side inside the plane. */
export function spaceOut(points, width, height, side) {
  const stretch = (axis, length) => {
    const values = points.map((it) => it[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((it) => side / 2 + (length - side) * (high > low ? (it - low) / (high - low) : 0.5));
  };
  const [xs, ys] = [stretch("x", width), stretch("y", height)];
  const inside = (value, length) => Math.min(length - side / 2, Math.max(side / 2, value));
  for (let round = 0; round < ROUNDS; round++) {
    for (let a = 0; a < points.length; a++) {
      for (let b = 0; b < a; b++) {
        // Twins part in a direction of their own.
        const [dx, dy] = [xs[a] - xs[b] || Math.cos(a), ys[a] - ys[b] || Math.sin(a)];
        const push = (side - Math.max(Math.abs(dx), Math.abs(dy))) / 2 / Math.hypot(dx, dy);
        if (push <= 0) continue;
        [xs[a], ys[a]] = [inside(xs[a] + push * dx, width), inside(ys[a] + push * dy, height)];
        [xs[b], ys[b]] = [inside(xs[b] - push * dx, width), inside(ys[b] - push * dy, height)];
      }
    }
  }
  return xs.map((x, at) => ({ x, y: ys[at] }));
}
