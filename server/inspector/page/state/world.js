// Which world the page is looking at, and its types and its program.

import { leavesOf, withVectors } from "../values/paths.js";
import { adoptProgram } from "./draft.js";
import { applyFilter } from "./filter.js";
import { askInstance, askWorld, refresh } from "./requests.js";
import { blankWorld, state, update, updatePart } from "./store.js";

/** @import { Info } from "../wire/replies.js" */

export async function readInfo() {
  /** @type {Info} */
  const info = await askInstance("info");
  const { info: last, filter, chart } = state;
  update({ info, absence: "" });
  if (info.pid !== last?.pid) update({ log: { lines: [], count: 0 } });
  if (info.pid !== last?.pid || info.epoch !== last.epoch) {
    update({ ...blankWorld(), world: { pid: info.pid, epoch: info.epoch } });
    // The user's questions stay, and are put to the new world once its types are known.
    updatePart("filter", { text: filter.text });
    updatePart("chart", { field: chart.field });
    refresh();
  } else if (info.paused !== last.paused || (info.paused && info.tick !== last.tick)) {
    refresh();
  }
}

/** A new version of the program can change the types without replacing the world. */
export async function readTypes() {
  const revision = state.info?.program?.revision;
  if (state.schemas && revision === state.revision) return;
  const { components, resources } = await askWorld("schema");
  const program = await askWorld("program.get");
  adoptProgram(program);
  await applyFilter();
  // The user's questions may name a type that has gone.
  if (state.filter.error) updatePart("filter", { conditions: [] });
  if (!withVectors(leavesOf(components)).includes(state.colorBy)) update({ colorBy: "" });
  const chartable = ["", ...leavesOf(components), ...leavesOf(resources)];
  if (!chartable.includes(state.chart.field)) update({ chart: { field: "", readings: [] } });
  updatePart("resources", { schemas: resources, declared: program.resources });
  update({ schemas: components, revision });
  refresh();
}
