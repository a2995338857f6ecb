// The top bar: what the instance is doing, and its clock.

import { isPlaying, setSpeed, statusOf, step, togglePlay } from "../state/clock.js";
import { isEditorOpen, showEditor } from "../state/draft.js";
import { figure } from "../values/numbers.js";
import { html } from "../vendor/preact.js";
import { withInput } from "./helpers.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, "max"];

/** @param {import("../state/types.js").State} state */
export function headerView(state) {
  const { info, absence } = state;
  const status = statusOf(state);
  const isEditing = isEditorOpen(state);
  const speed = info?.speed ?? 1;
  const hasRate = info && !absence && !state.isBusy;
  const onSpeed = withInput(({ value }) => setSpeed(value === "max" ? value : Number(value)));
  return html`
    <header>
      <h1>Throng <span id="name">${info?.name}</span></h1>
      <span id="state" class="pill" role="status" data-state=${status}>${status}</span>
      <fieldset class="row" disabled=${!info || absence !== ""}>
        <button id="play" class="primary" title="Space" onClick=${togglePlay}>
          ${isPlaying(info) ? "Pause" : "Play"}
        </button>
        <button id="step" title="One tick (full stop)" onClick=${() => step(1)}>Step</button>
        <button id="step-second" title="One simulated second" onClick=${() => step(60)}>+60</button>
        <select id="speed" aria-label="Speed" value=${String(speed)} onChange=${onSpeed}>
          ${[...new Set([...SPEEDS, speed])].map(
            (it) => html`<option value=${String(it)}>${it === "max" ? it : `${it}×`}</option>`,
          )}
        </select>
      </fieldset>
      <button id="editor-switch" aria-pressed=${isEditing} onClick=${() => showEditor(!isEditing)}>
        Program
      </button>
      <dl id="counters">
        <dt>tick</dt>
        <dd id="tick">${info ? figure(info.tick) : "–"}</dd>
        <dt>entities</dt>
        <dd id="entities">${info ? figure(info.entities) : "–"}</dd>
        <dt>ticks/s</dt>
        <dd id="fps">${hasRate ? info.fps.toFixed(1) : "–"}</dd>
      </dl>
    </header>
  `;
}
