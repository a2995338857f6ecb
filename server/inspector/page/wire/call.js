// Requests to the instance, by way of `throng view`.

/** @import { Diagnostic, Example } from "./replies.js" */

/** The instance said no. */
export class Refusal extends Error {
  /** @param {{error: string, code: string, diagnostics?: Diagnostic[]}} reply */
  constructor({ error, code, diagnostics = [] }) {
    super(error);
    this.code = code;
    this.diagnostics = diagnostics;
  }
}

/** There is nobody to ask. */
export class Unreachable extends Error {}

/**
 * @param {string} method
 * @param {object} params
 * @param {number} [epoch] Has the request refused in any other world.
 */
export function call(method, params, epoch) {
  return fetchJson("call", { method: "POST", body: JSON.stringify({ method, params, epoch }) });
}

/** @returns {Promise<Example[]>} */
export function fetchExamples() {
  return fetchJson("examples");
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function fetchJson(path, options) {
  let response, text;
  try {
    response = await fetch(path, options);
    text = await response.text();
  } catch {
    throw new Unreachable(
      "The inspector has stopped. Run `throng view` again, and open its address.",
    );
  }
  if (response.ok) return JSON.parse(text);
  if (response.status === 502) {
    throw new Unreachable("The instance has gone. This page carries on when one starts again.");
  }
  if (response.status === 413) {
    throw new Refusal({ error: "The inspector passes on 2 MiB at most.", code: "limit" });
  }
  const isJson = response.headers.get("content-type") === "application/json";
  throw isJson ? new Refusal(JSON.parse(text)) : new Unreachable(text);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
