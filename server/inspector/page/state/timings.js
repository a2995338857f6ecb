// Where a tick's time goes.

import { act, askInstance, askWorld } from "./requests.js";
import { state, update } from "./store.js";

export async function readTimings() {
  update({ perf: await askWorld("perf.get") });
}

/** @param {boolean} on */
export function showOverlay(on) {
  return act(async () => {
    const hud = await askInstance("perf.hud", { on });
    update({ perf: state.perf && { ...state.perf, hud } });
  });
}
