// A perspective camera that circles a point.

import { add, cross, dot } from "../values/vector.js";

/** @typedef {import("../values/vector.js").Vector} Vector */

/** The tangent of half of the vertical field of view. */
export const SPREAD = 0.3;
const RADIANS_A_PIXEL = 0.006;

export class Orbit {
  target = [0, 0, 0];
  distance = 10;
  yaw = 0.5;
  pitch = 0.48;

  /** Unit vectors, and the camera's position. */
  get pose() {
    const [sin, cos] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const forward = [
      -sin * Math.cos(this.pitch),
      -Math.sin(this.pitch),
      -cos * Math.cos(this.pitch),
    ];
    const right = [cos, 0, -sin];
    return {
      right,
      up: cross(right, forward),
      forward,
      eye: add(this.target, forward, -this.distance),
    };
  }

  /**
   * @param {number} x Pixels to the right.
   * @param {number} y Pixels down.
   */
  turn(x, y) {
    this.yaw -= x * RADIANS_A_PIXEL;
    this.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pitch + y * RADIANS_A_PIXEL));
  }

  /**
   * @param {number} x To the right, in halves of the view's height.
   * @param {number} y Up, likewise.
   */
  pan(x, y) {
    const { right, up } = this.pose;
    this.target = add(
      add(this.target, right, -x * SPREAD * this.distance),
      up,
      -y * SPREAD * this.distance,
    );
  }

  /**
   * Zooms, and keeps what is under the pointer there. Its place is as for `pan`.
   * @param {number} factor
   * @param {number} x
   * @param {number} y
   */
  zoom(factor, x, y) {
    const distance = Math.max(1e-4, Math.min(1e12, this.distance * factor));
    const shift = distance / this.distance - 1;
    this.pan(x * shift, y * shift);
    this.distance = distance;
  }

  /**
   * Backs away until a whole box is in view.
   * @param {{min: Vector, max: Vector}} box
   * @param {number} aspect
   */
  frame({ min, max }, aspect) {
    this.target = add(min, add(max, min, -1), 0.5);
    const { right, up, forward } = this.pose;
    const distances = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => {
      const corner = this.target.map(
        (center, axis) => ((bits >> axis) & 1 ? max : min)[axis] - center,
      );
      const aside = Math.max(Math.abs(dot(corner, right)) / aspect, Math.abs(dot(corner, up)));
      return (1.1 * aside) / SPREAD - dot(corner, forward);
    });
    this.distance = Math.max(...distances) || 10;
  }

  /**
   * The direction from the camera through a place in the view, given as for `pan`.
   * @param {number} x
   * @param {number} y
   */
  ray(x, y) {
    const { right, up, forward } = this.pose;
    return add(add(forward, right, x * SPREAD), up, y * SPREAD);
  }

  /**
   * The column and row of the cell under a place in the view, unless that shows the sky.
   * @param {number} x
   * @param {number} y
   */
  cellAt(x, y) {
    const [eye, ray] = [this.pose.eye, this.ray(x, y)];
    const steps = -eye[1] / ray[1];
    if (!(steps > 0 && steps < Infinity)) return null;
    return [0, 2].map((axis) => Math.round(eye[axis] + ray[axis] * steps));
  }

  /**
   * Where a point is in the view, as for `pan`, and how far ahead.
   * @param {Vector} point
   */
  project(point) {
    const { right, up, forward, eye } = this.pose;
    const offset = add(point, eye, -1);
    const depth = dot(offset, forward);
    return { x: dot(offset, right) / depth / SPREAD, y: dot(offset, up) / depth / SPREAD, depth };
  }
}
