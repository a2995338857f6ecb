// The lines that give the 3D view its scale. Each two points are one line.

/** @import { Box } from "../wire/replies.js" */

/** @param {Box} box */
export function edges({ min, max }) {
  /** @param {number} bits */
  const corner = (bits) => min.map((low, axis) => ((bits >> axis) & 1 ? max[axis] : low));
  const starts = [0, 1, 2, 3, 4, 5, 6, 7];
  return [1, 2, 4].flatMap((axis) =>
    starts.flatMap((bits) => (bits & axis ? [] : [bits, bits | axis].map(corner))),
  );
}

/** @param {Box} box The grid lies just below it. */
export function grid({ min, max }) {
  const span = Math.max(max[0] - min[0], max[2] - min[2]) || 1;
  const step = 10 ** Math.round(Math.log10(span / 8));
  const [x, z] = [0, 2].map((axis) => Math.round((min[axis] + max[axis]) / 2 / step) * step);
  const cells = Math.ceil((0.7 * span) / step);
  const [y, reach] = [min[1] - 0.3 * Math.min(max[1] - min[1], 1), cells * step];
  return Array.from({ length: 2 * cells + 1 }, (_, index) => (index - cells) * step).flatMap(
    (at) => [
      [x + at, y, z - reach],
      [x + at, y, z + reach],
      [x - reach, y, z + at],
      [x + reach, y, z + at],
    ],
  );
}
