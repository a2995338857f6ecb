// What the 3D view draws.

import { Sample } from "../wire/sample.js";
import { askWorld, refresh } from "./requests.js";
import { state, update } from "./store.js";

const BOUNDS_PERIOD_MS = 1000;

let boundsReadAt = -Infinity;

export async function readSample() {
  if (!state.sample || performance.now() - boundsReadAt > BOUNDS_PERIOD_MS) {
    update({ bounds: (await askWorld("resources.list")).Bounds ?? null });
    boundsReadAt = performance.now();
  }
  const params = { where: state.filter.conditions, limit: state.sampleLimit };
  update({ sample: new Sample(await askWorld("entities.sample", params)) });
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
