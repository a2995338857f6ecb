// The values of a component or a resource as a form, made from its schema.

import { cancelField, commitField, holdField, typeField } from "../state/edits.js";
import { fitted } from "../values/numbers.js";
import { html } from "../vendor/preact.js";
import { onKeys, onceDrawn, withInput } from "./helpers.js";

/** @import { FieldDraft } from "../state/types.js" */
/** @typedef {import("../state/edits.js").Place & {value: any}} Field */

/**
 * A row for each value, or for each array of plain values.
 * @param {Field} field
 * @param {Record<string, FieldDraft>} drafts
 * @returns {unknown}
 */
export function fieldsView(field, drafts) {
  const { path, schema, value } = field;
  const isVector = Array.isArray(value) && !value.some(hasParts);
  if (hasParts(value) && !isVector) return partsOf(field).map((it) => fieldsView(it, drafts));
  const name = path.split(".").slice(1).join(".");
  const cells = isVector ? partsOf(field) : [field];
  return html`
    <div key=${path} class=${isVector || !name ? "field wide" : "field"}>
      ${name && html`<span title=${`${name}: ${schema.description ?? ""}`}>${name}</span>`}
      <div class=${isVector ? "vector" : ""}>
        ${cells.map((it) => inputView(it, drafts[it.path]))}
      </div>
      ${cells.map((it) => refusalView(drafts[it.path]))}
    </div>
  `;
}

/** @param {unknown} value */
function hasParts(value) {
  return typeof value === "object" && value !== null;
}

/**
 * @param {Field} field
 * @returns {Field[]}
 */
function partsOf({ form, path, schema, value }) {
  return Object.entries(value).map(([key, part]) => ({
    form,
    path: `${path}.${key}`,
    schema: schema.items ?? schema.properties?.[key] ?? {},
    value: part,
  }));
}

const reveal = onceDrawn((element) => element.scrollIntoView({ block: "nearest" }));

/** @param {FieldDraft | undefined} draft */
function refusalView(draft) {
  return draft?.error && html`<p class="error" role="alert" ref=${reveal}>${draft.error}</p>`;
}

/**
 * @param {Field} field
 * @param {FieldDraft | undefined} draft
 */
function inputView(field, draft) {
  const { path, schema, value } = field;
  const shared = { name: path, "aria-label": path, "aria-invalid": draft?.stage === "refused" };
  /** @param {string} text */
  const choose = (text) => {
    typeField(field, text);
    commitField(field);
  };
  // A choice is not kept for mending, as typed text is. If it is refused, the true value shows.
  const chosen = !draft || draft.stage === "refused" ? String(value) : draft.text;
  const onChange = withInput((input) => choose(input.value));
  if (schema.enum) {
    const options = schema.enum.map((name) => html`<option value=${name}>${name}</option>`);
    return html`<select ...${shared} value=${chosen} onChange=${onChange}>
      ${options}
    </select>`;
  }
  if (schema.type === "boolean") {
    const onSwitch = withInput(({ checked }) => choose(String(checked)));
    return html`<input
      ...${shared}
      type="checkbox"
      checked=${chosen === "true"}
      onChange=${onSwitch}
    />`;
  }
  if (schema.format === "color") {
    const onInput = withInput((input) => typeField(field, input.value));
    const onBlur = () => commitField(field);
    return html`<input
      ...${shared}
      type="color"
      value=${chosen}
      onInput=${onInput}
      onChange=${onChange}
      onBlur=${onBlur}
    />`;
  }
  const text = draft?.text ?? (schema.type === "number" ? fitted(value) : String(value));
  return html`<input
    ...${shared}
    ...${typing(field, draft)}
    spellcheck=${false}
    autocomplete="off"
    title=${String(value)}
    value=${text}
  />`;
}

/**
 * Enter and leaving the field send what was typed, and Escape drops it.
 * @param {Field} field
 * @param {FieldDraft | undefined} draft
 */
function typing(field, draft) {
  return {
    onFocus: withInput(({ value }) => holdField(field, value)),
    onInput: withInput(({ value }) => typeField(field, value)),
    // A field also blurs when its window does, but then it stays the active element.
    onBlur: withInput((input) => input !== document.activeElement && commitField(field)),
    onKeyDown: onKeys({
      Enter: (input) => {
        // What was refused may be accepted now.
        if (draft?.stage === "refused") typeField(field, input.value);
        input.blur();
      },
      Escape: (input) => {
        cancelField(field);
        input.blur();
      },
    }),
  };
}
