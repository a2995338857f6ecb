// The world's own buttons and sliders.

import { act, askWorld } from "./requests.js";
import { state, update, without } from "./store.js";

export async function readControls() {
  update({ controls: await askWorld("controls.list") });
}

/** @param {number} entity */
export function pressButton(entity) {
  return act((ask) => ask("control.invoke", { entity }));
}

/**
 * @param {number} entity
 * @param {number} value
 */
export function moveSlider(entity, value) {
  update({ movedSliders: { ...state.movedSliders, [entity]: value } });
  const isLatest = () => state.movedSliders[entity] === value;
  return act(async (ask) => {
    // Of the values that waited for their turn, only the last is worth sending.
    if (!isLatest()) return;
    try {
      await ask("control.invoke", { entity, value });
      if (isLatest()) await readControls();
    } finally {
      if (isLatest()) update({ movedSliders: without(state.movedSliders, entity) });
    }
  });
}
