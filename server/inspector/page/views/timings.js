// Where a tick's time goes: in the side bar, and over the view while `perf.hud` is on.

import { showOverlay } from "../state/timings.js";
import { figure } from "../values/numbers.js";
import { html } from "../vendor/preact.js";
import { withInput } from "./helpers.js";

/** @import { Perf } from "../wire/replies.js" */

/** A system with no entities to work on takes less, and is left out. */
const SHOWN_MS_MIN = 0.005;

/** @param {Perf | null} perf */
export function timingsView(perf) {
  const stages = perf ? stagesOf(perf) : [];
  const longest = Math.max(...stages.map((it) => it.avg_ms));
  const onSwitch = withInput(({ checked }) => showOverlay(checked));
  return html`
    <section>
      <h2>
        Tick time
        <label class="aside">
          <input
            id="hud-switch"
            type="checkbox"
            checked=${perf?.hud ?? false}
            onChange=${onSwitch}
          />
          overlay
        </label>
      </h2>
      <p id="frame-times" class="hint">${perf && describeRecent(perf)}</p>
      <div id="timings">
        ${stages.map(
          ({ name, avg_ms }) => html`
            <div>
              <span title=${name}>${name}</span>
              <i style=${{ width: `${(100 * avg_ms) / longest}%` }} />
              <output>${milliseconds(avg_ms)}</output>
            </div>
          `,
        )}
      </div>
    </section>
  `;
}

/** @param {import("../state/types.js").State} state */
export function overlayView({ info, perf }) {
  if (!info || !perf?.hud) return null;
  const rows = [
    ["tick", figure(info.tick)],
    ["contacts", figure(perf.contacts)],
    ["tick time", milliseconds(perf.frame_ms.avg)],
    ...stagesOf(perf).map(({ name, avg_ms }) => [` ${name}`, milliseconds(avg_ms)]),
  ];
  const lines = rows.map(([name, value]) => name.padEnd(19) + value.padStart(11));
  return html`<pre id="hud">${lines.join("\n")}</pre>`;
}

/** @param {Perf} perf */
function describeRecent({ frame_ms: { avg, p99, max }, late_ticks }) {
  if (max === 0) return "No tick in the last three seconds.";
  return `${milliseconds(avg)}, p99 ${milliseconds(p99)}, ${figure(late_ticks)} late`;
}

/** @param {Perf} perf */
const stagesOf = (perf) => perf.systems.filter((it) => it.avg_ms >= SHOWN_MS_MIN);

/** @param {number} time */
const milliseconds = (time) => `${time.toFixed(2)} ms`;
