// The editor, with its examples, its Compile button and its errors.

import { Editor } from "../editor/editor.js";
import { compile, keepEntities } from "../state/compile.js";
import {
  declineOffer,
  isBehind,
  isEditorOpen,
  keepOwnText,
  openProgram,
  replaceText,
  typeProgram,
} from "../state/draft.js";
import { html } from "../vendor/preact.js";
import { onceDrawn } from "./helpers.js";

/** @import { State } from "../state/types.js" */
/** @import { Diagnostic, Program } from "../wire/replies.js" */

/** @type {Diagnostic[]} */
const NO_DIAGNOSTICS = [];

const editor = new Editor(typeProgram);

/** @param {State} state */
export function programView(state) {
  const { draft, program, attempt, outcome } = state;
  const showEditor = onceDrawn((frame) => {
    if (!frame.firstChild) frame.append(editor.element);
    editor.show(draft.text, attempt, outcome?.diagnostics ?? NO_DIAGNOSTICS);
  });
  const standing = draft.text === program?.source ? "loaded" : "not compiled";
  const canCompile = draft.text.trim() !== "" && !state.absence;
  return html`
    <div id="program" hidden=${!isEditorOpen(state)}>
      <section>
        <h2><span id="program-name">${draft.name}</span><span id="standing">${standing}</span></h2>
        <div class="row">
          <button
            id="compile"
            class="primary"
            title="Ctrl or ⌘ + Enter"
            disabled=${!canCompile}
            onClick=${() => compile()}
          >
            Compile
          </button>
          ${choiceView("restart", "Restart", !draft.keep, () => keepEntities(false))}
          ${choiceView("keep", "Keep the entities", draft.keep, () => keepEntities(true))}
        </div>
        ${examplesView(state)} ${questionView(state)}
        ${!state.isDraftStored && html`<p id="unstored" class="error">This browser cannot store the text, so a reload would lose it.</p>`}
      </section>
      <div id="code" ref=${showEditor} />
      ${outcomeView(state)}
    </div>
  `;
}

/** @type {(id: string, label: string, isChosen: boolean, choose: () => void) => unknown} */
const choiceView = (id, label, isChosen, choose) => html`
  <label
    ><input id=${id} type="radio" name="keep" checked=${isChosen} onChange=${choose} />
    ${label}</label
  >
`;

/** @param {State} state */
function examplesView({ examples, program, draft }) {
  return html`
    <div id="examples" class="row hint">
      Open
      ${examples.map(
        ({ name, about, source }) => html`
          <button
            name=${name}
            title=${about}
            onClick=${() => openProgram({ name: `${name}.kj`, source })}
          >
            ${name}
          </button>
        `,
      )}
      ${program && program.source !== draft.text && html`<button id="open-loaded" onClick=${() => openProgram(program)}>the loaded program</button>`}
    </div>
  `;
}

/** @param {State} state */
function questionView(state) {
  const { offered, program } = state;
  /** @type {(text: string, other: Program, decline: () => void) => unknown} */
  const ask = (text, other, decline) => html`
    <div id="question" class="row" role="alert">
      <p>${text}</p>
      <button id="replace" onClick=${() => replaceText(other)}>Replace my text</button>
      <button id="decline" onClick=${decline}>Keep my text</button>
    </div>
  `;
  if (offered)
    return ask(`Opening ${offered.name} replaces what you typed.`, offered, declineOffer);
  if (!program || !isBehind(state)) return null;
  return ask("The instance's program was changed from outside.", program, keepOwnText);
}

/** @param {State} state */
function outcomeView({ attempt, outcome, draft }) {
  if (!attempt) return null;
  // The refusal said what that text would lose, and another might lose more.
  const canForce = outcome?.canForce && draft.keep && draft.text === attempt.source;
  return html`
    <section id="outcome" role="status">
      <p id="summary" class=${outcome?.hasFailed ? "error" : "hint"}>
        ${outcome?.summary ?? "Compiling…"}
      </p>
      ${canForce && html`<button id="force" onClick=${() => compile(true)}>Compile, and lose those values</button>`}
      ${outcome?.notes.map((note) => html`<p class="note">${note}</p>`)}
      ${outcome?.diagnostics.map(diagnosticView)}
    </section>
  `;
}

/** @param {Diagnostic} diagnostic */
function diagnosticView(diagnostic) {
  const { line, column, message, help } = diagnostic;
  return html`
    <button class="diagnostic" onClick=${() => editor.goTo(diagnostic)}>
      <span class="error">${line}:${column}</span> ${message}
      ${help && html`<div class="hint">${help}</div>`}
    </button>
  `;
}
