// What the 3D view draws.

import { GridImage } from "../wire/grid.js";
import { Sample } from "../wire/sample.js";
import { askWorld, refresh } from "./requests.js";
import { state, update } from "./store.js";

/** @import { Window } from "../wire/grid.js" */

/** In pixels. A larger grid gets a second image, of the part that is in sight. */
const GRID_SIZE_MAX = 1024;

/** @type {Window | null} */
let inSight = null;

export async function readSample() {
  // Until then, the field to colour by may be another world's.
  const colorBy = state.schemas && state.colorBy;
  const looks = { where: state.filter.conditions, color_by: colorBy || undefined };
  const sample = await askWorld("entities.sample", { ...looks, limit: state.sampleLimit });
  const images = [];
  for (const window of sample.grid ? [{}, ...closeUps(sample.grid)] : []) {
    images.push(await askWorld("grid.image", { ...looks, ...window, max_size: GRID_SIZE_MAX }));
  }
  update({
    sample: new Sample(sample),
    grid: sample.grid ?? null,
    gridImages: images.map((it) => new GridImage(it)),
    legend: sample.legend ?? images[0]?.legend ?? null,
  });
}

/**
 * One window if it would show more than the image of the whole grid does, and else none.
 * @param {number[]} size
 */
function closeUps(size) {
  if (!inSight) return [];
  const [from, to] = [inSight.from, inSight.to].map((corner) =>
    corner.map((at, axis) => Math.max(0, Math.min(at, size[axis]))),
  );
  const isFiner = size.some((all, axis) => all > GRID_SIZE_MAX && to[axis] - from[axis] < all);
  return isFiner && from.every((at, axis) => at < to[axis]) ? [{ from, to }] : [];
}

/** @param {Window | null} window */
export function lookAt(window) {
  const closeUp = () => JSON.stringify(state.grid && closeUps(state.grid));
  const before = closeUp();
  inSight = window;
  if (closeUp() !== before) refresh();
}

/** @param {string} colorBy */
export function chooseColors(colorBy) {
  update({ colorBy });
  refresh();
}

/** @param {number} sampleLimit */
export function limitSample(sampleLimit) {
  update({ sampleLimit });
  refresh();
}

/** @param {boolean} isFollowing */
export function follow(isFollowing) {
  update({ isFollowing });
}
