// The instance's output, which has what a program prints.

import { counted } from "../values/numbers.js";
import { html } from "../vendor/preact.js";
import { cached, onceDrawn } from "./helpers.js";

/** The panel follows new lines while it is scrolled this near to its end. */
const END_SLACK_PIXELS = 8;

export const outputView = cached(
  (/** @type {import("../state/types.js").Log} */ { lines, count }) => {
    const first = count - lines.length;
    const panel = document.getElementById("logs");
    const isAtEnd =
      !panel || panel.scrollHeight - panel.scrollTop - panel.clientHeight < END_SLACK_PIXELS;
    const follow = onceDrawn((it) => isAtEnd && it.scrollTo(0, it.scrollHeight));
    const shown = first > 0 ? `, the last ${lines.length} shown` : "";
    return html`
      <section id="output">
        <h2>Output <span id="line-count">${counted(count, "line")}${shown}</span></h2>
        <div id="logs" role="log" aria-label="The instance's output" ref=${follow}>
          ${lines.map((line, index) => html`<div key=${first + index}>${line}</div>`)}
        </div>
      </section>
    `;
  },
);
