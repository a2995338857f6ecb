// The world's own buttons and sliders.

import { moveSlider, pressButton } from "../state/controls.js";
import { figure } from "../values/numbers.js";
import { html } from "../vendor/preact.js";
import { withInput } from "./helpers.js";

/** @import { Button, Control, Slider } from "../wire/replies.js" */

const SHOWN_MAX = 200;

/**
 * @param {Control[]} controls
 * @param {Record<number, number>} movedSliders
 */
export function controlsView(controls, movedSliders) {
  if (controls.length === 0) return null;
  const unshown = controls.length - SHOWN_MAX;
  return html`
    <section>
      <h2>Controls</h2>
      <div id="controls">
        ${controls
          .slice(0, SHOWN_MAX)
          .map((it) =>
            it.kind === "button"
              ? buttonView(it)
              : sliderView(it, movedSliders[it.entity] ?? it.value),
          )}
      </div>
      ${unshown > 0 && html`<p class="hint">and ${figure(unshown)} more</p>`}
    </section>
  `;
}

/** @param {Button} button */
function buttonView({ entity, label }) {
  return html`<button key=${entity} onClick=${() => pressButton(entity)}>
    ${label || `#${entity}`}
  </button>`;
}

/**
 * @param {Slider} slider
 * @param {number} value
 */
function sliderView({ entity, label, min, max }, value) {
  const onInput = withInput(({ valueAsNumber }) => moveSlider(entity, valueAsNumber));
  return html`
    <label key=${entity}>
      <span title=${label}>${label}</span>
      <input
        type="range"
        min=${min}
        max=${max}
        step="any"
        value=${String(value)}
        onInput=${onInput}
      />
      <output>${figure(value)}</output>
    </label>
  `;
}
