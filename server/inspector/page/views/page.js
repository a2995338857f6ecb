// The whole page. A view is a function of the state, and text in it never becomes markup.

import { isEditorOpen } from "../state/draft.js";
import { html, render } from "../vendor/preact.js";
import { chartView } from "./chart.js";
import { controlsView } from "./controls.js";
import { entityView } from "./entity.js";
import { headerView } from "./header.js";
import { outputView } from "./output.js";
import { programView } from "./program.js";
import { resourcesView } from "./resources.js";
import { timingsView } from "./timings.js";
import { viewportView } from "./viewport.js";

/** @param {import("../state/types.js").State} state */
export function showPage(state) {
  const isGone = state.absence !== "";
  const title = state.info ? `${state.info.name} · Throng` : "Throng";
  if (document.title !== title) document.title = title;
  const page = html`
    <div id="page" class=${isEditorOpen(state) ? "editing" : ""}>
      ${headerView(state)} ${programView(state)} ${viewportView(state)}
      <aside id="left" inert=${isGone}>
        ${controlsView(state.controls, state.movedSliders)} ${chartView(state)}
        ${resourcesView(state.resources)} ${timingsView(state.perf)}
      </aside>
      <aside id="right" inert=${isGone}>${entityView(state)}</aside>
      ${outputView(state.log)}
    </div>
  `;
  render(page, document.body);
}
