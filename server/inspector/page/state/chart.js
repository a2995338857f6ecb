// Readings of one field, over the entities that pass the filter.

import { askWorld, refresh } from "./requests.js";
import { state, update, updatePart } from "./store.js";

/** @import { Schema, Stat } from "../wire/replies.js" */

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
  const { tick, entities, fields } = await askWorld("entities.stats", {
    where: filter.conditions,
    fields: field ? [field] : [],
    histogram: range && { ...range, bins: BINS },
  });
  if (chart !== state.chart) return;
  /** @type {Stat} */
  const stat = field ? fields[field] : { count: entities };
  const earlier = readings.filter((it) => it.tick < tick).slice(1 - READINGS_MAX);
  updatePart("chart", { readings: [...earlier, { tick, stat, range }] });
  if (!range && rangeOf(stat)) refresh();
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
  const types = Object.entries(state.schemas);
  const { field } = state.chart;
  if (field && !types.some((it) => leaves(...it).includes(field))) chooseField("");
  const paths = types.flatMap(([name, schema]) => (present.has(name) ? leaves(name, schema) : []));
  if (String(paths) !== String(state.paths)) update({ paths });
  return true;
}

/**
 * @param {string} path
 * @param {Schema} schema
 * @returns {string[]}
 */
function leaves(path, { properties, items, maxItems = 0 }) {
  const parts = items ? Array(maxItems).fill(items) : properties;
  if (!parts) return [path];
  return Object.entries(parts).flatMap(([key, part]) => leaves(`${path}.${key}`, part));
}
