// What the views share.

/**
 * Skips `view` while its arguments are the same. Preact passes over a result that it has seen.
 * @template {unknown[]} A
 * @template R
 * @param {(...parts: A) => R} view
 * @returns {(...parts: A) => R}
 */
export function cached(view) {
  /** @type {{parts: A, result: R} | undefined} */
  let last;
  return (...parts) => {
    if (!last?.parts.every((it, index) => it === parts[index])) {
      last = { parts, result: view(...parts) };
    }
    return last.result;
  };
}

/**
 * A handler for an input or a menu, which gets that element.
 * @param {(input: HTMLInputElement) => unknown} use
 */
export function withInput(use) {
  return (/** @type {Event} */ event) => use(/** @type {HTMLInputElement} */ (event.currentTarget));
}

/**
 * A handler of `keydown` in an input.
 * @param {Record<string, (input: HTMLInputElement) => unknown>} uses By the key's name.
 */
export function onKeys(uses) {
  return (/** @type {KeyboardEvent} */ event) => {
    if (!event.isComposing && event.key in uses) withInput(uses[event.key])(event);
  };
}

/**
 * A `ref` that gets its element each time that the view is drawn anew.
 * @param {(element: HTMLElement) => unknown} use
 */
export function onceDrawn(use) {
  return (/** @type {HTMLElement | null} */ element) => {
    if (element) use(element);
  };
}
