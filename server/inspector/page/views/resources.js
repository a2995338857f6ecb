// The world's resources, as inputs.

import { html } from "../vendor/preact.js";
import { fieldsView } from "./fields.js";

/**
 * A program's own come first, and start open.
 * @param {import("../state/types.js").Resources} resources
 */
export function resourcesView({ schemas, declared, values, drafts }) {
  const names = [...new Set([...declared, ...Object.keys(schemas)])];
  const each = names
    .filter((name) => (values[name] ?? null) !== null)
    .map(
      (name) => html`
        <details key=${name} open=${declared.includes(name)}>
          <summary title=${schemas[name].description}>${name}</summary>
          ${fieldsView({ form: "resources", path: name, schema: schemas[name], value: values[name] }, drafts)}
        </details>
      `,
    );
  return html`
    <section id="resources">
      <h2>Resources</h2>
      ${each}
    </section>
  `;
}
