// The selected entity's components, or a list to choose one from.

import { addComponent, hasDefaults, removeComponent } from "../state/edits.js";
import { follow } from "../state/sample.js";
import { LIST_WORLD_MAX, despawn, select, selectTypedId, typeId } from "../state/selection.js";
import { figure } from "../values/numbers.js";
import { cellType } from "../values/paths.js";
import { html } from "../vendor/preact.js";
import { fieldsView } from "./fields.js";
import { cached, onKeys, withInput } from "./helpers.js";

/** @import { Selection, State } from "../state/types.js" */
/** @import { Components, EntityList, Schema } from "../wire/replies.js" */

/** @param {State} state */
export function entityView({ selection, schemas, isFollowing, list, info }) {
  const { entity, components, absence, error } = selection;
  const types = Object.entries(schemas ?? {});
  // A cell of the grid neither goes, nor gains or loses a component.
  const canChange = components !== null && !(cellType(schemas) in components);
  const addable = types.filter(([name]) => name !== cellType(schemas));
  const onFollow = withInput(({ checked }) => follow(checked));
  const note = absence || (entity === null ? "Click an entity, or type its id." : null);
  const addError = error && !(error.component in (components ?? {})) ? error.message : null;
  const isTooLarge = info !== null && info.entities > LIST_WORLD_MAX;
  return html`
    <section>
      <h2>
        Entity
        <label class="aside">
          <input id="follow" type="checkbox" checked=${isFollowing} onChange=${onFollow} /> follow
        </label>
      </h2>
      <div class="row">
        ${idView(selection)} ${canChange && addView(addable, components)}
        ${canChange && html`<button id="despawn" onClick=${despawn}>Despawn</button>`}
      </div>
      <p id="entity-note" class="hint">${note}</p>
      <p id="add-error" class="error" role="alert">${addError}</p>
    </section>
    <div id="components" key=${entity}>
      ${types.map(([name, schema]) => componentView(name, schema, selection, canChange))}
    </div>
    ${!components && (isTooLarge ? tooLargeView : list && cachedList(list))}
  `;
}

/** @param {Selection} selection */
function idView({ entity, idText }) {
  const onKeyDown = onKeys({
    Enter: (input) => input.blur(),
    Escape: (input) => {
      typeId(String(entity ?? ""));
      input.blur();
    },
  });
  return html`
    <input
      id="entity"
      inputmode="numeric"
      autocomplete="off"
      placeholder="id"
      aria-label="Entity id"
      value=${idText}
      onInput=${withInput(({ value }) => typeId(value))}
      onKeyDown=${onKeyDown}
      onBlur=${selectTypedId}
    />
  `;
}

/**
 * @param {[string, Schema][]} types
 * @param {Components} components
 */
function addView(types, components) {
  const offered = types.filter(([name, schema]) => !(name in components) && hasDefaults(schema));
  const onChange = withInput(({ value }) => addComponent(value));
  return html`
    <select id="add" aria-label="Add a component" value="" onChange=${onChange}>
      <option value="">Add…</option>
      ${offered.map(([name]) => html`<option key=${name} value=${name}>${name}</option>`)}
    </select>
  `;
}

/**
 * A type that the entity lacks keeps its place, so that no field moves or loses the caret when
 * another component comes or goes.
 * @param {string} name
 * @param {Schema} schema
 * @param {Selection} selection
 * @param {boolean} canChange
 */
function componentView(name, schema, { components, drafts, error }, canChange) {
  if (!components || !(name in components)) return null;
  return html`
    <section key=${name}>
      <h3 title=${schema.description}>
        ${name}
        <button
          class="remove"
          hidden=${!canChange}
          aria-label=${`Remove ${name}`}
          title="Remove"
          onClick=${() => removeComponent(name)}
        >
          ×
        </button>
      </h3>
      ${error?.component === name && html`<p class="error" role="alert">${error.message}</p>`}
      ${fieldsView({ form: "selection", path: name, schema, value: components[name] }, drafts)}
    </section>
  `;
}

const tooLargeView = html`<p id="list-note" class="hint">
  A world of more than ${figure(LIST_WORLD_MAX)} entities is not listed.
</p>`;

const cachedList = cached(listView);

/** @param {EntityList} list */
function listView({ total, entities }) {
  const note = `The first ${entities.length} of ${figure(total)}. A filter finds the others.`;
  return html`
    <div id="entity-list">
      <p id="list-note" class="hint">${total > entities.length ? note : null}</p>
      ${entities.map(rowView)}
    </div>
  `;
}

/**
 * The press selects, since the row may have moved by the release. A keyboard only clicks.
 * @param {EntityList["entities"][number]} row
 */
function rowView({ entity, components }) {
  /** @param {MouseEvent} event */
  const choose = ({ type, button, detail }) => {
    if (type === "click" ? detail === 0 : button === 0) select(entity);
  };
  return html`
    <button key=${entity} onMouseDown=${choose} onClick=${choose}>
      ${entity}<span>${Object.keys(components).join(" ")}</span>
    </button>
  `;
}
