// The newest lines of the instance's output.

import { askInstance } from "./requests.js";
import { state, update } from "./store.js";

const LINES_MAX = 500;

export async function readLog() {
  const { log } = state;
  /** @type {{lines: string[], next: number}} */
  let read = await askInstance("logs.get", { lines: LINES_MAX, since: log.count });
  // There may be more. Reading on from here would fall ever further behind a busy program.
  if (read.lines.length === LINES_MAX) read = await askInstance("logs.get", { lines: LINES_MAX });
  if (log !== state.log || read.lines.length === 0) return;
  update({ log: { lines: [...log.lines, ...read.lines].slice(-LINES_MAX), count: read.next } });
}
