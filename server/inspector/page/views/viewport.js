// The 3D view, with the buttons and the banners that lie over it.

import { Scene } from "../scene/scene.js";
import { limitSample } from "../state/sample.js";
import { select } from "../state/selection.js";
import { figure } from "../values/numbers.js";
import { html } from "../vendor/preact.js";
import { onceDrawn, withInput } from "./helpers.js";
import { overlayView } from "./timings.js";

/** @import { State } from "../state/types.js" */

const LIMITS = [5_000, 25_000, 100_000, 250_000];

export const scene = new Scene(select);

/** @param {State} state */
export function viewportView(state) {
  const { world, sample, bounds, selection, isFollowing } = state;
  const position = selection.components?.Transform?.position;
  const showScene = onceDrawn((frame) => {
    if (!frame.firstChild) frame.append(scene.canvas, scene.marker);
    scene.show({ world, sample, bounds, selected: selection.entity, position, isFollowing });
  });
  const onLimit = withInput(({ value }) => limitSample(Number(value)));
  return html`
    <main>
      <div id="scene" ref=${showScene} />
      ${overlayView(state)}
      <div id="view-tools" class="row">
        <button id="frame" title="Frame everything (F)" onClick=${() => scene.frame()}>
          Frame
        </button>
        <button id="top" title="Look from above (T)" onClick=${() => scene.lookDown()}>Top</button>
      </div>
      ${bannersView(state)}
      <footer>
        <span id="sampled">${describeSample(sample)}</span>
        <select
          id="limit"
          aria-label="How many entities to draw"
          value=${String(state.sampleLimit)}
          onChange=${onLimit}
        >
          ${LIMITS.map((it) => html`<option value=${it}>up to ${figure(it)}</option>`)}
        </select>
        <span class="aside"
          >drag to orbit · right-drag to pan · wheel to zoom · click to select</span
        >
      </footer>
    </main>
  `;
}

/** @param {State["sample"]} sample */
function describeSample(sample) {
  if (!scene.canDraw) return "This browser has no WebGL 2, so there is no 3D view.";
  if (!sample) return "";
  const [count, total] = [sample.count, sample.total].map(figure);
  return sample.count < sample.total
    ? `Showing a sample: ${count} of ${total}`
    : `Showing all ${total}`;
}

/** @param {State} state */
function bannersView({ absence, info, toast, pollErrors }) {
  const fault = !absence && info?.fault ? describeFault(info.fault) : "";
  const trouble = Object.values(pollErrors)[0];
  return html`
    <div id="banners">
      ${Object.entries({ gone: absence, fault, toast, trouble }).map(
        ([id, text]) => html`<p id=${id} role="alert">${text || null}</p>`,
      )}
    </div>
  `;
}

/** @param {import("../wire/replies.js").Fault} fault */
function describeFault({ tick, system, entity, message }) {
  const culprit = entity === undefined ? "" : `, at entity ${entity}`;
  return `Tick ${tick} failed in ${system}${culprit}, and was undone: ${message}`;
}
