// Readings of one field: a resource's, or that of the entities which pass the filter.

import { leavesOf, rootOf } from "../values/paths.js";
import { askWorld, refresh } from "./requests.js";
import { state, update, updatePart } from "./store.js";

/** @import { Stat } from "../wire/replies.js" */

const READINGS_MAX = 240;
const BINS = 40;

/** @param {string} field */
export function chooseField(field) {
  update({ chart: { field, readings: [] } });
  refresh();
}

export async function readChart() {
  if (!(await readPaths())) return;
  const { chart, filter } = state;
  const { field, readings } = chart;
  const range = rangeOf(readings.at(-1)?.stat);
  const { tick, stat } = await (rootOf(field) in state.resources.schemas
    ? readResource(field)
    : readEntities(field, {
        where: filter.conditions,
        histogram: range && { ...range, bins: BINS },
      }));
  if (chart !== state.chart) return;
  const earlier = readings.filter((it) => it.tick < tick).slice(1 - READINGS_MAX);
  updatePart("chart", { readings: [...earlier, { tick, stat, range }] });
  if (!range && rangeOf(stat)) refresh();
}

/**
 * @param {string} field
 * @param {object} params
 * @returns {Promise<{tick: number, stat: Stat}>}
 */
async function readEntities(field, params) {
  const { tick, entities, fields } = await askWorld("entities.stats", {
    ...params,
    fields: field ? [field] : [],
  });
  return { tick, stat: field ? fields[field] : { count: entities } };
}

/**
 * @param {string} field
 * @returns {Promise<{tick: number, stat: Stat}>}
 */
async function readResource(field) {
  const { tick, resources } = await askWorld("entities.stats", { resources: [field] });
  const value = resources[field];
  if (value === null) return { tick, stat: { count: 0 } };
  const figures = typeof value === "string" ? { values: { [value]: 1 } } : { value: Number(value) };
  return { tick, stat: { count: 1, ...figures } };
}

/**
 * The range for the next histogram. Bins are half-open, so the greatest value needs a little room.
 * @param {Partial<Stat>} stat
 */
function rangeOf({ min = 0, max = 0 } = {}) {
  return max > min ? { min, max: max + (max - min) / 1000 } : undefined;
}

/** Returns whether the world's types are known. */
async function readPaths() {
  /** @type {{archetypes: {components: string[]}[]}} */
  const { archetypes } = await askWorld("world.summary");
  if (!state.schemas) return false;
  const present = new Set(archetypes.flatMap((it) => it.components));
  const paths = leavesOf(state.schemas).filter((it) => present.has(rootOf(it)));
  if (String(paths) !== String(state.paths)) update({ paths });
  return true;
}
