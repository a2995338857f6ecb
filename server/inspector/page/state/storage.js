// Lets the editor's text outlive a reload. Each tab has its own, so none overwrites another's.

import { state, subscribe, update, updatePart } from "./store.js";

const KEY = "draft";

export function keepDraftInStorage() {
  attempt(() => updatePart("draft", JSON.parse(sessionStorage.getItem(KEY) ?? "{}")));
  let stored = state.draft;
  subscribe(({ draft }) => {
    if (draft === stored) return;
    stored = draft;
    attempt(() => sessionStorage.setItem(KEY, JSON.stringify(draft)));
  });
}

/** @param {() => void} use Throws if storage is full or turned off. */
function attempt(use) {
  try {
    use();
    update({ isDraftStored: true });
  } catch {
    update({ isDraftStored: false });
  }
}
