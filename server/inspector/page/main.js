// Keeps each part of the page up to date.
//
// A browser opens six connections to a host at most, and a stuck tick holds one for each poll. So
// there are only four polls, and the log still gets through.

import { updateControls } from "./controls.js";
import { updateEditor } from "./editor.js";
import { call, poll } from "./instance.js";
import { resetLogs, updateLogs } from "./logs.js";
import { resetStats, updateStats } from "./stats.js";
import { updateTimings } from "./timings.js";
import { isRunning, updateTransport } from "./transport.js";
import { resetViewport, updateViewport } from "./viewport.js";

/** @type {import("./editor.js").Schemas} */
let schemas = {};
let shown = { pid: 0, tick: 0 };

async function updateStatus() {
  const info = await updateTransport();
  if (info.pid !== shown.pid) {
    schemas = (await call("schema")).components;
    resetLogs();
  }
  // A clock that went back means a load or a reset. The first world replaces none, and the user
  // may be looking round it already.
  if (shown.pid && (info.pid !== shown.pid || info.tick < shown.tick)) {
    resetStats();
    resetViewport();
  }
  shown = info;
  await updateEditor(schemas, info.entities);
  await updateControls();
  await updateTimings(info);
}

poll(updateStatus, () => (isRunning() ? 150 : 500));
poll(updateViewport, () => (isRunning() ? 16 : 1000));
poll(
  () => updateStats(schemas),
  () => (isRunning() ? 250 : 1000),
);
poll(updateLogs, () => 1000);
