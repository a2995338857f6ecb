// What the instance is doing, and play, pause, step and speed.

import { Refusal } from "../wire/call.js";
import { act, askInstance } from "./requests.js";
import { state, update } from "./store.js";

/** @import { Info } from "../wire/replies.js" */
/** @import { State } from "./types.js" */

/** @param {State} state */
export function statusOf({ info, absence, isBusy }) {
  if (absence) return "gone";
  if (isBusy) return "busy";
  if (!info) return "connecting";
  if (info.paused) return info.fps > 0 ? "stepping" : info.fault ? "fault" : "paused";
  return info.speed === 0 ? "speed 0" : "running";
}

/**
 * Whether there is anything to pause. A paused instance ticks while it has steps to run.
 * @param {Info | null} info
 */
export function isPlaying(info) {
  return info !== null && (!info.paused || info.fps > 0);
}

export function togglePlay() {
  return act(async () => {
    const result = await askInstance(isPlaying(state.info) ? "sim.pause" : "sim.resume");
    amendInfo({ ...result, fps: 0 });
  });
}

/** @param {number} ticks */
export function step(ticks) {
  return act(async () => {
    try {
      await askInstance("sim.step", { ticks, wait: ticks === 1 });
    } catch (error) {
      // `info` brings a failed tick, with its own banner.
      if (!(error instanceof Refusal && error.code === "fault")) throw error;
    }
  });
}

/** @param {Info["speed"]} speed */
export function setSpeed(speed) {
  return act(async () => amendInfo(await askInstance("sim.speed", { speed })));
}

/** @param {Partial<Info>} changes */
function amendInfo(changes) {
  update({ info: state.info && { ...state.info, ...changes } });
}
