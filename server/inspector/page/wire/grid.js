// The result of `grid.image`: some cells as pixels.

import { fromBase64 } from "./sample.js";

/** @typedef {{from: number[], to: number[]}} Window Columns and rows, without those of `to`. */

export class GridImage {
  /** @param {Window & {width: number, height: number, packed: string}} result */
  constructor({ from, to, width, height, packed }) {
    this.width = width;
    this.height = height;
    this.bytes = fromBase64(packed);
    /** What it covers of the world. */
    this.box = { min: [from[0] - 0.5, 0, from[1] - 0.5], max: [to[0] - 0.5, 0, to[1] - 0.5] };
  }
}
