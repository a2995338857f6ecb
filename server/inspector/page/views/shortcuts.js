// The page's keys.

import { step, togglePlay } from "../state/clock.js";
import { compile } from "../state/compile.js";
import { isEditorOpen } from "../state/draft.js";
import { select } from "../state/selection.js";
import { state } from "../state/store.js";
import { scene } from "./viewport.js";

/** @type {Map<string, () => unknown>} */
const SHORTCUTS = new Map(
  Object.entries({
    " ": togglePlay,
    ".": () => step(1),
    f: () => scene.frame(),
    t: () => scene.lookDown(),
    escape: () => select(null),
  }),
);

const TEXT =
  "input:not([type=checkbox], [type=range], [type=color], [type=radio]), [contenteditable]";

export function listenForShortcuts() {
  // Somebody who tabs to a control means to work it with the keys. Somebody who clicked it does not.
  let isTabbing = false;
  addEventListener("pointerdown", () => (isTabbing = false), { capture: true });
  addEventListener("keydown", compileOnEnter);
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    isTabbing ||= key === "Tab";
    const shortcut = SHORTCUTS.get(key?.toLowerCase());
    if (!shortcut || ctrlKey || metaKey || altKey) return;
    if (!(target instanceof HTMLElement) || target.matches(TEXT)) return;
    const takesKey = target.matches(key === " " ? "button, input, select" : "select");
    if (isTabbing && takesKey && key !== "Escape") return;
    event.preventDefault();
    if (!isTabbing) target.blur();
    if (!event.repeat || key === ".") shortcut();
  });
}

/** @param {KeyboardEvent} event */
function compileOnEnter(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !isEditorOpen(state)) return;
  event.preventDefault();
  if (!event.repeat) compile();
}
