// CodeMirror, showing a text and the errors of its last compile.

import {
  ChangeSet,
  EditorView,
  bracketMatching,
  defaultKeymap,
  highlightSpecialChars,
  history,
  historyKeymap,
  indentOnInput,
  indentWithTab,
  isolateHistory,
  keymap,
  lineNumbers,
  lintGutter,
  placeholder,
  setDiagnostics,
} from "../vendor/codemirror.js";
import { modelLanguage } from "./language.js";

/** @import { Diagnostic } from "../wire/replies.js" */

/** The page compiles on these, so they must not also add a line. */
const COMPILE_KEYS = ["Ctrl-Enter", "Meta-Enter"].map((key) => ({ key, run: () => true }));

export class Editor {
  #view;
  #text = "";
  /** @type {unknown} */
  #attempt;
  /** @type {Diagnostic[]} */
  #diagnostics = [];
  /** Diagnostics are about the text that was compiled, and typing may have moved them since. */
  #compiled;
  #changesSince = ChangeSet.empty(0);

  /** @param {(text: string) => void} onType */
  constructor(onType) {
    const nonce = document.querySelector("link[nonce]");
    this.#view = new EditorView({
      extensions: [
        EditorView.cspNonce.of((nonce instanceof HTMLElement && nonce.nonce) || ""),
        EditorView.darkTheme.of(true),
        EditorView.contentAttributes.of({ "aria-label": "The program" }),
        EditorView.updateListener.of(({ docChanged, changes, state }) => {
          if (!docChanged) return;
          this.#changesSince = this.#changesSince.compose(changes);
          const text = state.doc.toString();
          if (text !== this.#text) onType((this.#text = text));
        }),
        EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
        keymap.of([...COMPILE_KEYS, ...defaultKeymap, ...historyKeymap, indentWithTab]),
        [lintGutter(), lineNumbers(), highlightSpecialChars(), bracketMatching()],
        [history(), indentOnInput(), modelLanguage],
        placeholder("Write a model here, or open an example."),
      ],
    });
    this.#compiled = this.#view.state.doc;
  }

  get element() {
    return this.#view.dom;
  }

  /**
   * @param {string} text
   * @param {unknown} attempt Another value for each compile, from when it is asked for.
   * @param {Diagnostic[]} diagnostics
   */
  show(text, attempt, diagnostics) {
    if (text !== this.#text) this.#replace(text);
    if (attempt !== this.#attempt) {
      this.#attempt = attempt;
      this.#compiled = this.#view.state.doc;
      this.#changesSince = ChangeSet.empty(this.#compiled.length);
    }
    if (diagnostics === this.#diagnostics) return;
    this.#diagnostics = diagnostics;
    const marks = diagnostics.map((it) => ({
      ...this.#rangeOf(it),
      severity: /** @type {const} */ ("error"),
      message: it.help ? `${it.message}\n${it.help}` : it.message,
    }));
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  /** @param {Diagnostic} diagnostic */
  goTo(diagnostic) {
    const { from } = this.#rangeOf(diagnostic);
    const effects = EditorView.scrollIntoView(from, { y: "nearest", yMargin: 40, xMargin: 80 });
    this.#view.dispatch({ selection: { anchor: from }, effects });
    this.#view.focus();
  }

  /**
   * Changes only the part that differs, so that a new version leaves the caret where it was.
   * @param {string} text
   */
  #replace(text) {
    const old = this.#text;
    const shared = Math.min(old.length, text.length);
    let [head, tail] = [0, 0];
    while (head < shared && old[head] === text[head]) head++;
    while (head + tail < shared && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    this.#text = text;
    this.#view.dispatch({
      changes: { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) },
      annotations: isolateHistory.of("full"),
    });
  }

  /**
   * A column counts code points, and CodeMirror counts UTF-16 units.
   * @param {Diagnostic} diagnostic
   */
  #rangeOf({ line, column, end_column }) {
    const { from: start, text } = this.#compiled.line(
      Math.max(1, Math.min(line, this.#compiled.lines)),
    );
    const characters = [...text];
    /** @param {number} at */
    const offsetOf = (at) => start + characters.slice(0, at - 1).join("").length;
    const from = this.#changesSince.mapPos(offsetOf(column), 1);
    return { from, to: Math.max(from, this.#changesSince.mapPos(offsetOf(end_column), -1)) };
  }
}

/**
 * Left to itself, Chromium gives the new text the old text's colour in a `style` attribute, which
 * the page's security policy refuses.
 * @param {InputEvent} event
 * @param {EditorView} view
 */
function typeOverSelection({ inputType, data }, view) {
  if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), {
    userEvent: "input.type",
    scrollIntoView: true,
  });
  return true;
}
