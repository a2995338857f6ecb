// The result of `entities.sample`: what there is to draw, and to click on.

import { AXES, add, dot, unturn } from "../values/vector.js";

/** @typedef {import("../values/vector.js").Vector} Vector */

/** The bytes of one entity, and where each of its parts begins. */
export const RECORD = { bytes: 44, position: 8, half: 20, rotation: 32, color: 40, mesh: 43 };
export const MESH = { ball: 0, box: 1, wall: 2, dart: 3, capsule: 4 };

/** @param {string} packed */
export function fromBase64(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export class Sample {
  /** @param {{count: number, total: number, packed: string}} result */
  constructor({ count, total, packed }) {
    this.count = count;
    this.total = total;
    this.bytes = fromBase64(packed);
    this.data = new DataView(this.bytes.buffer);
  }

  /** @param {number} index */
  id(index) {
    const start = index * RECORD.bytes;
    return this.data.getUint32(start + 4, true) * 2 ** 32 + this.data.getUint32(start, true);
  }

  /** @param {number} index */
  mesh(index) {
    return this.bytes[index * RECORD.bytes + RECORD.mesh];
  }

  /** @param {number} index */
  at(index) {
    const { data } = this;
    const start = index * RECORD.bytes;
    /** @param {number} part */
    const vector = (part) =>
      [0, 4, 8].map((offset) => data.getFloat32(start + part + offset, true));
    const rotation = [0, 2, 4, 6].map(
      (it) => data.getInt16(start + RECORD.rotation + it, true) / 32767,
    );
    return { position: vector(RECORD.position), half: vector(RECORD.half), rotation };
  }

  /** @param {number | null} entity */
  find(entity) {
    for (let index = 0; entity !== null && index < this.count; index++) {
      if (this.id(index) === entity) return this.at(index);
    }
    return undefined;
  }

  hasWalls() {
    for (let index = 0; index < this.count; index++)
      if (this.mesh(index) === MESH.wall) return true;
    return false;
  }

  /** A box round all of it, if there is anything. */
  extent() {
    const [min, max] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
    for (let index = 0; index < this.count; index++) {
      const { position, half, rotation } = this.at(index);
      position.forEach((at, axis) => {
        const reach = dot(half, unturn(rotation, AXES[axis]).map(Math.abs));
        min[axis] = Math.min(min[axis], at - reach);
        max[axis] = Math.max(max[axis], at + reach);
      });
    }
    return this.count > 0 ? { min, max } : undefined;
  }

  /**
   * The first entity on a ray. A wall is glass, so it is picked only if nothing is behind it.
   * @param {Vector} origin
   * @param {Vector} direction
   * @param {number} slack How large the smallest entity counts as, for each step along the ray.
   */
  pick(origin, direction, slack) {
    const nearest = [0, 1].map(() => ({ steps: Infinity, index: -1 }));
    for (let index = 0; index < this.count; index++) {
      const { position, half, rotation } = this.at(index);
      const offset = add(origin, position, -1);
      const least = slack * Math.max(0, -dot(offset, direction));
      const size = half.map((it) => Math.max(it, least));
      const [start, step] = [offset, direction].map((it) => unturn(rotation, it));
      const steps = enter(this.mesh(index), size, start, step);
      const rank = Number(this.mesh(index) === MESH.wall);
      if (steps > 0 && steps < nearest[rank].steps) nearest[rank] = { steps, index };
    }
    const found = nearest.find(({ index }) => index >= 0);
    return found ? this.id(found.index) : null;
  }
}

/**
 * The steps to a mesh that fills a box; NaN if it is missed.
 * @type {(mesh: number, half: Vector, start: Vector, step: Vector) => number}
 */
function enter(mesh, half, start, step) {
  const stretch = mesh === MESH.capsule ? [half[0], Math.min(...half), half[2]] : half;
  const [from, by] = [start, step].map((vector) => vector.map((it, axis) => it / stretch[axis]));
  if (mesh === MESH.capsule) return enterCapsule(from, by, half[1] / stretch[1] - 1);
  return mesh === MESH.ball ? enterBall(from, by) : enterCube(from, by);
}

/**
 * A ray enters a capsule by its ball that is nearest to where the ray enters the tube round it.
 * @type {(start: Vector, step: Vector, halfLength: number) => number}
 */
function enterCapsule(start, step, halfLength) {
  const toTube = enterBall([start[0], 0, start[2]], [step[0], 0, step[2]]);
  const height = Number.isNaN(toTube) ? start[1] : start[1] + step[1] * toTube;
  return enterBall(
    add(start, [0, -1, 0], Math.max(-halfLength, Math.min(height, halfLength))),
    step,
  );
}

/** @type {(start: Vector, step: Vector) => number} Steps to the unit ball; NaN if it is missed. */
function enterBall(start, step) {
  const nearest = -dot(start, step) / dot(step, step);
  const aside = add(start, step, nearest);
  return nearest - Math.sqrt((1 - dot(aside, aside)) / dot(step, step));
}

/** @type {(start: Vector, step: Vector) => number} Likewise, to the cube from -1 to 1. */
function enterCube(start, step) {
  const spans = start.map((at, axis) => [(-1 - at) / step[axis], (1 - at) / step[axis]]);
  const enters = Math.max(...spans.map((span) => Math.min(...span)));
  return enters <= Math.min(...spans.map((span) => Math.max(...span))) ? enters : NaN;
}
