// Gives the editor's text to the instance.

import { counted, figure } from "../values/numbers.js";
import { Refusal, messageOf } from "../wire/call.js";
import { act, askInstance } from "./requests.js";
import { state, update, updatePart } from "./store.js";

/** @import { Diagnostic } from "../wire/replies.js" */
/** @import { Outcome } from "./types.js" */

/** @param {boolean} keep */
export function keepEntities(keep) {
  updatePart("draft", { keep });
}

/** @param {boolean} force Whether values that the new types have no place for may be lost. */
export function compile(force = false) {
  const { name, text: source, keep } = state.draft;
  // An empty program is valid, and would empty the world.
  if (source.trim() === "") return;
  const attempt = { source };
  update({ attempt, outcome: null });
  return act(async () => {
    if (attempt !== state.attempt) return;
    let outcome;
    try {
      outcome = success(await askInstance("program.load", { source, name, keep, force }), keep);
      update({ program: { name, source } });
      updatePart("draft", { base: source });
    } catch (error) {
      outcome = failure(error, name);
    }
    if (attempt === state.attempt) update({ outcome });
  });
}

/**
 * @param {{entities: number, tick: number, notes: string[]}} loaded
 * @param {boolean} keep
 * @returns {Outcome}
 */
function success({ entities, tick, notes }, keep) {
  const population = counted(entities, "entity", "entities");
  const summary = keep
    ? `Kept ${population} at tick ${figure(tick)}.`
    : `Restarted with ${population}.`;
  return { hasFailed: false, summary, notes, diagnostics: [], canForce: false };
}

/**
 * @param {unknown} error
 * @param {string} name
 * @returns {Outcome}
 */
function failure(error, name) {
  const message = messageOf(error);
  const listed = error instanceof Refusal ? error.diagnostics : [];
  const diagnostics = listed.length > 0 ? listed : placeIn(message, name);
  const summary =
    diagnostics.length > 0
      ? `${counted(diagnostics.length, "error")}. The world is as it was.`
      : message;
  const canForce = diagnostics.length === 0 && message.includes("`force` allows that");
  return { hasFailed: true, summary, notes: [], diagnostics, canForce };
}

/**
 * A failure of the top-level statements has its place only in its message.
 * @param {string} message
 * @param {string} name
 * @returns {Diagnostic[]}
 */
function placeIn(message, name) {
  const found =
    message.startsWith(name) && message.slice(name.length).match(/^:(\d+):(\d+): (.*)/s);
  if (!found) return [];
  return [
    { line: Number(found[1]), column: Number(found[2]), end_column: Infinity, message: found[3] },
  ];
}
