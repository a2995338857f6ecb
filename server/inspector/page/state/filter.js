// The conditions that the view, the chart and the list share.

import { parseConditions } from "../values/conditions.js";
import { messageOf } from "../wire/call.js";
import { Outdated, askWorld, refresh } from "./requests.js";
import { state, updatePart } from "./store.js";

/** @param {string} text */
export function typeFilter(text) {
  updatePart("filter", { text });
  if (text === "") applyFilter();
}

/** The conditions stay as they were unless the instance accepts the new ones. */
export async function applyFilter() {
  const { text } = state.filter;
  try {
    const conditions = parseConditions(text);
    if (conditions.length > 0) await askWorld("entities.stats", { where: conditions });
    if (text !== state.filter.text) return;
    const isSame = JSON.stringify(conditions) === JSON.stringify(state.filter.conditions);
    updatePart("filter", isSame ? { error: "" } : { conditions, error: "" });
    if (!isSame) updatePart("chart", { readings: [] });
    refresh();
  } catch (error) {
    if (text !== state.filter.text || error instanceof Outdated) return;
    updatePart("filter", { error: messageOf(error) });
  }
}
