// The filter, and a live chart of the entities that pass it.

import { chooseField } from "../state/chart.js";
import { applyFilter, typeFilter } from "../state/filter.js";
import { counted, figure } from "../values/numbers.js";
import { leavesOf, rootOf } from "../values/paths.js";
import { html } from "../vendor/preact.js";
import { cached, onceDrawn, withInput } from "./helpers.js";
import { linesOf } from "./lines.js";
import { drawBars, drawLines } from "./plots.js";

/** @import { Chart, Reading, State } from "../state/types.js" */

/** @param {State} state */
export function chartView({ filter, paths, chart, resources }) {
  const matches = rootOf(chart.field) in resources.schemas ? "" : describeMatches(chart);
  return html`
    <section>
      <h2>Filter <span id="matching">${matches}</span></h2>
      <input
        id="where"
        type="search"
        spellcheck=${false}
        autocomplete="off"
        aria-label="Conditions"
        aria-invalid=${filter.error !== ""}
        placeholder="Unit.hp < 5 and Unit.team == Red"
        list="paths"
        value=${filter.text}
        onInput=${withInput(({ value }) => typeFilter(value))}
        onChange=${applyFilter}
      />
      <p id="where-error" class="error" role="alert">${filter.error || null}</p>
      ${cachedFields(paths, resources.schemas, chart.field)} ${cachedPlots(chart.readings)}
    </section>
  `;
}

const cachedFields = cached(fieldsView);
const cachedPlots = cached(plotsView);

/** @param {Chart} chart */
function describeMatches({ field, readings }) {
  const count = readings.at(-1)?.stat.count;
  if (count === undefined) return "";
  return field ? `${figure(count)} with this field` : counted(count, "entity", "entities");
}

/**
 * The chosen field stays on offer when no entity has it any more.
 * @param {string[]} paths
 * @param {State["resources"]["schemas"]} resources
 * @param {string} field
 */
function fieldsView(paths, resources, field) {
  const onChange = withInput(({ value }) => chooseField(value));
  return html`
    <datalist id="paths">${paths.map((path) => html`<option value=${path} />`)}</datalist>
    <select id="field" aria-label="What to chart" value=${field} onChange=${onChange}>
      ${[...new Set(["", ...paths, ...leavesOf(resources), field])].map(
        (path) => html`<option key=${path} value=${path}>${path || "count"}</option>`,
      )}
    </select>
  `;
}

/** @param {Reading[]} readings */
function plotsView(readings) {
  const lines = readings.length > 0 ? linesOf(readings.map((it) => it.stat)) : [];
  const ticks = readings.map((it) => it.tick);
  const draw = onceDrawn((frame) => drawLines(frame, ticks, lines));
  return html`
    <div id="chart" role="img" aria-label="The chosen figure over the last ticks" ref=${draw} />
    <ul id="legend">
      ${lines.map(({ name, color, values }) => {
        const last = values[values.length - 1];
        return html`<li style=${{ color }}>
          <span>${name}</span> ${last === null ? "–" : figure(last)}
        </li>`;
      })}
    </ul>
    ${histogramView(readings.at(-1))}
  `;
}

/**
 * Its range is that of the reading before, which some values may have left since.
 * @param {Reading | undefined} reading
 */
function histogramView(reading) {
  const { bins, below = 0, above = 0 } = reading?.stat ?? {};
  const range = reading?.range;
  if (!bins || !range) return null;
  const draw = onceDrawn((frame) => drawBars(frame, { ...range, bins, below, above }));
  return html`
    <div id="histogram" role="img" aria-label="Its histogram" ref=${draw} />
    <p id="outside" class="hint">${figure(below)} below this range, ${figure(above)} above</p>
  `;
}
