// Keeps the state up to date.
//
// A browser opens six connections to a host at most, and a stuck tick holds one for each poll. So
// there are only four polls, and the log still gets through.

import { readChart } from "./chart.js";
import { isPlaying } from "./clock.js";
import { readControls } from "./controls.js";
import { readExamples } from "./draft.js";
import { readLog } from "./log.js";
import { inTurn, poll, refresh } from "./requests.js";
import { readResources } from "./resources.js";
import { readSample } from "./sample.js";
import { readList, readSelection } from "./selection.js";
import { state } from "./store.js";
import { readTimings } from "./timings.js";
import { readInfo, readTypes } from "./world.js";

const PANELS = [
  readInfo,
  readResources,
  // Before the program, or their buttons would move a question about it from under the pointer.
  readExamples,
  readTypes,
  readSelection,
  readControls,
  readTimings,
  readList,
];

export function startPolls() {
  poll(readPanels, () => (isPlaying(state.info) ? 150 : 300));
  poll(readSample, () => (isPlaying(state.info) ? 16 : 1000));
  poll(readChart, () => (isPlaying(state.info) ? 250 : 1000));
  poll(readLog, () => 500);
  document.addEventListener("visibilitychange", refresh);
}

async function readPanels() {
  for (const read of PANELS) await inTurn(read);
}
