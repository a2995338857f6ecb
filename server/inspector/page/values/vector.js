// Vectors of three numbers.

/** @typedef {number[]} Vector */

export const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** @type {(a: Vector, b: Vector, times?: number) => Vector} `a + b * times` */
export const add = (a, b, times = 1) => a.map((it, axis) => it + b[axis] * times);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = ([x, y, z], b) => [
  y * b[2] - z * b[1],
  z * b[0] - x * b[2],
  x * b[1] - y * b[0],
];

/** @type {(quaternion: number[], a: Vector) => Vector} Turns `a` back by a rotation. */
export function unturn([x, y, z, w], a) {
  const axis = [-x, -y, -z];
  return add(a, cross(axis, add(cross(axis, a), a, w)), 2);
}
