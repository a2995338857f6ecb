// The selected entity, and the list to choose one from.

import { cellType, rootOf } from "../values/paths.js";
import { Refusal } from "../wire/call.js";
import { act, askWorld, refresh } from "./requests.js";
import { blankSelection, state, update, updatePart } from "./store.js";

const LIST_MAX = 100;
/** Listing sorts all that match, which is too much to ask of a large world again and again. */
export const LIST_WORLD_MAX = 20_000;

/** @param {number | null} entity */
export function select(entity) {
  update({ selection: blankSelection(entity) });
  refresh();
}

/** @param {number[]} cell Its column and row. Beside the grid, it selects nothing. */
export function selectCell([x, y]) {
  const type = cellType(state.schemas);
  return act(async (ask) => {
    const { entities } = await ask("entities.list", {
      where: [`${type}.x == ${x}`, `${type}.y == ${y}`],
    });
    select(entities[0]?.entity ?? null);
  });
}

/** @param {string} idText */
export function typeId(idText) {
  updatePart("selection", { idText });
}

export function selectTypedId() {
  const text = state.selection.idText.trim();
  if (text === String(state.selection.entity ?? "")) return;
  const isId = /^\d+$/.test(text) && Number.isSafeInteger(Number(text));
  select(isId ? Number(text) : null);
  if (text && !isId) updatePart("selection", { idText: text, absence: "That is not an id." });
}

export async function readSelection() {
  const { entity } = state.selection;
  if (entity === null) return;
  let [components, absence] = [null, ""];
  try {
    components = await askWorld("entity.get", { entity });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    absence = error.message;
  }
  if (entity !== state.selection.entity) return;
  // What was being typed into a component goes with it.
  const drafts = Object.entries(state.selection.drafts).filter(
    ([path]) => rootOf(path) in (components ?? {}),
  );
  updatePart("selection", { components, absence, drafts: Object.fromEntries(drafts) });
}

/** An entity with no position cannot be clicked on, so there is a list. */
export async function readList() {
  const { selection, info, filter } = state;
  const isWanted = !selection.components && info !== null && info.entities <= LIST_WORLD_MAX;
  const params = { where: filter.conditions, limit: LIST_MAX };
  update({ list: isWanted ? await askWorld("entities.list", params) : null });
}

export function despawn() {
  const { entity } = state.selection;
  return act((ask) => ask("entity.despawn", { entity }));
}
