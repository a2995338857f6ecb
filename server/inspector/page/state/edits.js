// Changes to the selected entity and to resources. A field shows its draft if it has one, and else
// the world's value.

import { Refusal, messageOf } from "../wire/call.js";
import { Outdated, act } from "./requests.js";
import { readResources } from "./resources.js";
import { readSelection } from "./selection.js";
import { state, updatePart, without } from "./store.js";

/** @import { Schema } from "../wire/replies.js" */
/** @import { FieldDraft } from "./types.js" */

/** @typedef {"selection" | "resources"} Form The part of the state that has a field's draft. */
/** @typedef {{form: Form, path: string, schema: Schema}} Place */

/**
 * Keeps a field still while it has the caret.
 * @param {Place} field
 * @param {string} text
 */
export function holdField(field, text) {
  const draft = draftOf(field);
  if (!draft || draft.stage === "sent") setDraft(field, { text, stage: "held" });
}

/**
 * @param {Place} field
 * @param {string} text
 */
export function typeField(field, text) {
  setDraft(field, { text, stage: "typed" });
}

/** @param {Place} field */
export function cancelField({ form, path }) {
  updatePart(form, { drafts: without(state[form].drafts, path) });
}

/**
 * Sends what was typed, and only that one value: not even the other axes of its vector.
 * @param {Place} field
 */
export async function commitField(field) {
  const draft = draftOf(field);
  if (draft?.stage === "held") cancelField(field);
  if (draft?.stage !== "typed") return;
  /** @type {FieldDraft} */
  const sent = { text: draft.text, stage: "sent" };
  setDraft(field, sent);
  const isShown = () => draftOf(field) === sent;
  const { method, params, read } = editOf(field, parse(sent.text, field.schema));
  await act(async (ask) => {
    try {
      await ask(method, params);
    } catch (error) {
      if (!isShown() || error instanceof Outdated) throw error;
      const cause = messageOf(error).replace(/^entity \d+: (values\.0: )?/, "");
      return setDraft(field, { text: sent.text, stage: "refused", error: cause });
    }
    await read().finally(() => isShown() && cancelField(field));
  });
}

/**
 * The request that sets a field, and what reads it back.
 * @param {Place} field
 * @param {unknown} value
 */
function editOf({ form, path }, value) {
  if (form === "resources") {
    return { method: "resource.set", params: { resource: path, value }, read: readResources };
  }
  const entities = [state.selection.entity];
  const params = { entities, field: path, values: [value], teleport: true };
  return { method: "entities.write", params, read: readSelection };
}

/**
 * @param {Place} field
 * @returns {FieldDraft | undefined}
 */
function draftOf({ form, path }) {
  return state[form].drafts[path];
}

/**
 * @param {Place} field
 * @param {FieldDraft} draft
 */
function setDraft({ form, path }, draft) {
  updatePart(form, { drafts: { ...state[form].drafts, [path]: draft } });
}

/**
 * What is no value of the field's type goes as it was typed, and the instance says what is wrong.
 * @param {string} text
 * @param {Schema} schema
 */
function parse(text, { type }) {
  if (type === "string") return text;
  if (type === "boolean") return text === "true";
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  return text === "null" ? null : text;
}

/**
 * Whether a component can start from its defaults. A `Button`, for one, needs an action.
 * @param {Schema} schema
 */
export function hasDefaults({ properties = {} }) {
  // A quaternion is only another way to write a rotation.
  return Object.values(without(properties, "quaternion")).every((it) => "default" in it);
}

/** @param {string} component */
export function addComponent(component) {
  const value = state.schemas?.[component].type === "string" ? "" : {};
  return changeComponent("component.set", { component, value });
}

/** @param {string} component */
export function removeComponent(component) {
  return changeComponent("component.remove", { component });
}

/**
 * @param {string} method
 * @param {{component: string, value?: unknown}} params
 */
function changeComponent(method, params) {
  const { entity } = state.selection;
  updatePart("selection", { error: null });
  return act(async (ask) => {
    try {
      await ask(method, { entity, ...params });
    } catch (error) {
      if (!(error instanceof Refusal) || entity !== state.selection.entity) throw error;
      updatePart("selection", { error: { component: params.component, message: error.message } });
    }
  });
}
