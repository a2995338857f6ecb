// The two rules that keep the state true. A request about a world counts only in that world. And
// changes take turns with the reads of what they change, so no old value can follow a new one.

import { Refusal, Unreachable, call, messageOf } from "../wire/call.js";
import { state, update, without } from "./store.js";

/** The world that a request was about has been replaced. */
export class Outdated extends Error {}

const TOAST_MS = 6000;
/** An answer that takes longer than this means a very slow tick, or a stuck one. */
const BUSY_MS = 3000;
/** A poll rests this many times as long as it took, so that a slow world is asked less often. */
const REST_FACTOR = 2;
const REST_MS_MAX = 2000;

/**
 * @param {string} method
 * @param {object} params
 * @param {number} [epoch]
 */
export async function askInstance(method, params = {}, epoch) {
  // Only `info` can tell whether the instance that answers next is the same one.
  if (state.absence && method !== "info") throw new Unreachable(state.absence);
  try {
    return await call(method, params, epoch);
  } catch (error) {
    if (error instanceof Unreachable) update({ absence: error.message });
    throw error;
  }
}

/**
 * @param {string} method
 * @param {object} params
 * @param {typeof state.world} world
 */
export async function askWorld(method, params = {}, world = state.world) {
  const outdated = () => new Outdated("The world was replaced, so nothing was changed.");
  if (!world || world !== state.world) throw outdated();
  const result = await askInstance(method, params, world.epoch).catch((error) => {
    const isReplaced = error instanceof Refusal && error.message.startsWith("epoch:");
    throw isReplaced || world !== state.world ? outdated() : error;
  });
  if (world !== state.world) throw outdated();
  return result;
}

/** @type {Promise<unknown>} */
let lastTurn = Promise.resolve();

/**
 * Runs `task` once all that were given before it have ended.
 * @template T
 * @param {() => Promise<T>} task
 */
export function inTurn(task) {
  const turn = lastTurn.then(() => {
    const timer = setTimeout(() => update({ isBusy: true }), BUSY_MS);
    return task().finally(() => {
      clearTimeout(timer);
      update({ isBusy: false });
    });
  });
  lastTurn = turn.catch(() => {});
  return turn;
}

/**
 * Does what the user asked for, in its turn, and then shows the outcome. `task` gets a way to ask
 * the world that the user was looking at.
 * @param {(ask: (method: string, params?: object) => Promise<any>) => Promise<unknown>} task
 */
export async function act(task) {
  const { world } = state;
  await inTurn(() => task((method, params) => askWorld(method, params, world))).catch(toast);
  refresh();
}

let toastTimer = 0;

/** @param {unknown} error */
function toast(error) {
  // That has a banner of its own.
  if (error instanceof Unreachable) return;
  update({ toast: messageOf(error) });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => update({ toast: "" }), TOAST_MS);
}

/** @type {(() => void)[]} */
const wakers = [];

/** Has every poll run again as soon as it can. */
export function refresh() {
  wakers.forEach((wake) => wake());
}

/**
 * Runs `task` again and again, one run at a time, while the page can be seen.
 * @param {() => Promise<void>} task
 * @param {() => number} periodMs
 */
export async function poll(task, periodMs) {
  let wake = () => {};
  wakers.push(() => wake());
  for (;;) {
    const woken = new Promise((resolve) => (wake = () => resolve(null)));
    const start = performance.now();
    if (!document.hidden) await runOnce(task);
    const took = performance.now() - start;
    const rest = Math.max(periodMs() - took, Math.min(REST_FACTOR * took, REST_MS_MAX));
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, rest))]);
  }
}

/** @param {() => Promise<void>} task */
async function runOnce(task) {
  try {
    await task();
  } catch (error) {
    if (!(error instanceof Unreachable || error instanceof Outdated)) {
      return update({ pollErrors: { ...state.pollErrors, [task.name]: messageOf(error) } });
    }
  }
  if (task.name in state.pollErrors) update({ pollErrors: without(state.pollErrors, task.name) });
}
