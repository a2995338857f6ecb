// The 3D view, with the buttons and the banners that lie over it.

import { Scene } from "../scene/scene.js";
import { chooseColors, limitSample, lookAt } from "../state/sample.js";
import { select, selectCell } from "../state/selection.js";
import { figure } from "../values/numbers.js";
import { cellType, withVectors } from "../values/paths.js";
import { html } from "../vendor/preact.js";
import { cached, onceDrawn, withInput } from "./helpers.js";
import { overlayView } from "./timings.js";

/** @import { State } from "../state/types.js" */

const LIMITS = [5_000, 25_000, 100_000, 250_000];

export const scene = new Scene({ onPick: select, onPickCell: selectCell, onLook: lookAt });

/** @param {State} state */
export function viewportView(state) {
  const { world, sample, gridImages, resources, selection, isFollowing } = state;
  const { Transform, [cellType(state.schemas)]: cell } = selection.components ?? {};
  const position = Transform?.position ?? (cell && [cell.x, 0, cell.y]);
  const bounds = resources.values.Bounds ?? null;
  const showScene = onceDrawn((frame) => {
    if (!frame.firstChild) frame.append(scene.canvas, scene.marker);
    scene.show({
      world,
      sample,
      gridImages,
      bounds,
      selected: selection.entity,
      position,
      isFollowing,
    });
  });
  const onLimit = withInput(({ value }) => limitSample(Number(value)));
  return html`
    <main>
      <div id="scene" ref=${showScene} />
      ${overlayView(state)}
      <div id="view-tools" class="row">
        ${cachedColors(state.paths, state.colorBy)}
        <button id="frame" title="Frame everything (F)" onClick=${() => scene.frame()}>
          Frame
        </button>
        <button id="top" title="Look from above (T)" onClick=${() => scene.lookDown()}>Top</button>
      </div>
      ${bannersView(state)} ${legendView(state.legend)}
      <footer>
        <span id="sampled">${describeSample(state)}</span>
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

const cachedColors = cached(colorsView);

/**
 * @param {string[]} paths
 * @param {string} colorBy
 */
function colorsView(paths, colorBy) {
  const onChange = withInput(({ value }) => chooseColors(value));
  return html`
    <select id="colors" aria-label="What to colour by" value=${colorBy} onChange=${onChange}>
      ${[...new Set(["", ...withVectors(paths), colorBy])].map(
        (path) => html`<option key=${path} value=${path}>${path || "Own colours"}</option>`,
      )}
    </select>
  `;
}

/** @param {State["legend"]} legend */
function legendView(legend) {
  if (!legend?.keys.length) return null;
  return html`
    <ul id="color-key">
      <li>${legend.field}</li>
      ${legend.keys.map(({ value, color }) => {
        const text = typeof value === "number" ? figure(value) : String(value);
        return html`<li><i style=${{ background: color }} />${text}</li>`;
      })}
    </ul>
  `;
}

/** @param {State} state */
function describeSample({ sample, grid }) {
  if (!scene.canDraw) return "This browser has no WebGL 2, so there is no 3D view.";
  if (!sample) return "";
  const [count, total] = [sample.count, sample.total].map(figure);
  const entities = sample.count < sample.total ? `a sample: ${count} of ${total}` : `all ${total}`;
  const cells = grid && `${grid.map(figure).join(" × ")} cells`;
  if (!cells) return `Showing ${entities}`;
  return `Showing ${cells}${sample.total > 0 ? `, and ${entities} on them` : ""}`;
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
