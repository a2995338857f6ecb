// The editor's text. What the user typed is replaced only once they have agreed.

import { fetchExamples } from "../wire/call.js";
import { state, update, updatePart } from "./store.js";

/** @import { Program } from "../wire/replies.js" */
/** @import { State } from "./types.js" */

/** @param {string} text */
export function typeProgram(text) {
  updatePart("draft", { text, isTyped: true, isOpen: true });
}

/** @param {boolean} isOpen */
export function showEditor(isOpen) {
  updatePart("draft", { isOpen });
}

/**
 * Until the user has chosen, it is open if there is something to show.
 * @param {State} state
 */
export function isEditorOpen({ draft }) {
  return draft.isOpen ?? draft.text !== "";
}

/**
 * Whether the instance has a program that the text neither is nor started from.
 * @param {State} state
 */
export function isBehind({ draft, program }) {
  return program !== null && program.source !== draft.base;
}

/**
 * Takes in the instance's program. A text that has not been touched follows it.
 * @param {{name: string, source: string | null}} read
 */
export function adoptProgram({ name, source }) {
  // The editor has one kind of line ending, and the compiler's columns skip a byte order mark.
  const text = source?.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
  const program = text === undefined ? null : { name, source: text };
  update({ program });
  if (!program) return;
  const { draft } = state;
  const isUntouched = draft.text === draft.base || draft.text.trim() === "";
  if (draft.text === program.source) updatePart("draft", { name, base: program.source });
  else if (isUntouched && isBehind(state)) replaceText(program);
}

export function keepOwnText() {
  updatePart("draft", { base: state.program?.source ?? "" });
}

/** @param {Program} program */
export function openProgram(program) {
  const { text, isTyped } = state.draft;
  if (isTyped && text.trim() !== "" && text !== program.source) update({ offered: program });
  else replaceText(program);
}

/** @param {Program} program */
export function replaceText({ name, source }) {
  // Another model has no use for this one's entities.
  const keep = state.draft.keep && name === state.draft.name;
  updatePart("draft", { name, text: source, isTyped: false, keep });
  keepOwnText();
  update({ offered: null, attempt: null, outcome: null });
}

export function declineOffer() {
  update({ offered: null });
}

export async function readExamples() {
  if (state.examples.length === 0) update({ examples: await fetchExamples() });
}
