// Changes to the selected entity. A field shows its draft if it has one, and else the world's value.

import { Refusal, messageOf } from "../wire/call.js";
import { Outdated, act } from "./requests.js";
import { readSelection } from "./selection.js";
import { state, updatePart, without } from "./store.js";

/** @import { Schema } from "../wire/replies.js" */
/** @import { FieldDraft } from "./types.js" */

/**
 * Keeps a field still while it has the caret.
 * @param {string} path
 * @param {string} text
 */
export function holdField(path, text) {
  const draft = state.selection.drafts[path];
  if (!draft || draft.stage === "sent") setDraft(path, { text, stage: "held" });
}

/**
 * @param {string} path
 * @param {string} text
 */
export function typeField(path, text) {
  setDraft(path, { text, stage: "typed" });
}

/** @param {string} path */
export function cancelField(path) {
  updatePart("selection", { drafts: without(state.selection.drafts, path) });
}

/**
 * Sends what was typed, and only that one value: not even the other axes of its vector.
 * @param {string} path
 * @param {Schema} schema
 */
export async function commitField(path, schema) {
  const { entity, drafts } = state.selection;
  const draft = drafts[path];
  if (draft?.stage === "held") cancelField(path);
  if (draft?.stage !== "typed") return;
  /** @type {FieldDraft} */
  const sent = { text: draft.text, stage: "sent" };
  setDraft(path, sent);
  const isShown = () => state.selection.drafts[path] === sent;
  const values = [parse(sent.text, schema)];
  await act(async (ask) => {
    try {
      await ask("entities.write", { entities: [entity], field: path, values, teleport: true });
    } catch (error) {
      if (!isShown() || error instanceof Outdated) throw error;
      const cause = messageOf(error).replace(/^entity \d+: (values\.0: )?/, "");
      return setDraft(path, { text: sent.text, stage: "refused", error: cause });
    }
    await readSelection().finally(() => isShown() && cancelField(path));
  });
}

/**
 * @param {string} path
 * @param {FieldDraft} draft
 */
function setDraft(path, draft) {
  updatePart("selection", { drafts: { ...state.selection.drafts, [path]: draft } });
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
