// All that the page knows, in one object. It is replaced and never changed, so that a part which
// is the same object as before holds the same values.

/** @import { Selection, State, WorldState } from "./types.js" */

/** @type {State} */
export let state = {
  info: null,
  isBusy: false,
  absence: "",
  toast: "",
  pollErrors: {},
  log: { lines: [], count: 0 },
  sampleLimit: 25_000,
  isFollowing: false,
  colorBy: "",
  program: null,
  examples: [],
  draft: { name: "program.kj", text: "", base: "", isTyped: false, keep: false, isOpen: null },
  isDraftStored: true,
  offered: null,
  attempt: null,
  outcome: null,
  ...blankWorld(),
};

/** @type {((state: State) => void)[]} */
const listeners = [];
let isNoticeDue = false;

/** @param {Partial<State>} changes */
export function update(changes) {
  state = { ...state, ...changes };
  if (isNoticeDue) return;
  isNoticeDue = true;
  queueMicrotask(() => {
    isNoticeDue = false;
    listeners.forEach((listener) => listener(state));
  });
}

/**
 * Changes some fields of one part of the state.
 * @template {"selection" | "resources" | "filter" | "chart" | "draft"} K
 * @param {K} part
 * @param {Partial<State[K]>} changes
 */
export function updatePart(part, changes) {
  update({ [part]: { ...state[part], ...changes } });
}

/**
 * Calls `listener` now, and after each run of updates.
 * @param {(state: State) => void} listener
 */
export function subscribe(listener) {
  listeners.push(listener);
  listener(state);
}

/** @returns {WorldState} */
export function blankWorld() {
  return {
    world: null,
    schemas: null,
    revision: undefined,
    selection: blankSelection(null),
    list: null,
    controls: [],
    movedSliders: {},
    filter: { text: "", conditions: [], error: "" },
    paths: [],
    chart: { field: "", readings: [] },
    perf: null,
    sample: null,
    grid: null,
    gridImages: [],
    legend: null,
    resources: { schemas: {}, declared: [], values: {}, drafts: {} },
  };
}

/**
 * @param {number | null} entity
 * @returns {Selection}
 */
export function blankSelection(entity) {
  const idText = String(entity ?? "");
  return { entity, idText, components: null, absence: "", error: null, drafts: {} };
}

/**
 * @template T
 * @param {Record<string, T>} record
 * @param {string | number} key
 */
export function without(record, key) {
  return Object.fromEntries(Object.entries(record).filter(([it]) => it !== String(key)));
}
