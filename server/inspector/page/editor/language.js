// The colours and the indentation of the model language.

import { HighlightStyle, StreamLanguage, syntaxHighlighting, tags } from "../vendor/codemirror.js";

/** @import { StringStream } from "@codemirror/language" */
/** @typedef {{commentDepth: number, bracketDepth: number}} Nesting */

const KEYWORDS = new Set(
  `type enum resource event system of without repeat func ret let mut const if else match for in
  while break continue export self true false none`.split(/\s+/),
);

const NAME = /^[\p{Alphabetic}_][\p{Alphabetic}0-9_]*/u;
const NUMBER = /^(0x[\da-fA-F_]+|0b[01_]+|\d[\d_]*(\.\d[\d_]*)?([eE][+-]?\d+)?)/;
const STRING = /^"([^"\\]|\\.)*"?/;

const language = StreamLanguage.define({
  startState: () => ({ commentDepth: 0, bracketDepth: 0 }),
  token,
  indent: ({ bracketDepth }, line, { unit }) =>
    unit * Math.max(0, bracketDepth - Number(/^[)\]}]/.test(line))),
  languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*[)\]}]$/ },
});

const colors = HighlightStyle.define([
  { tag: tags.keyword, class: "keyword" },
  { tag: tags.typeName, class: "type" },
  { tag: tags.number, class: "number" },
  { tag: tags.string, class: "string" },
  { tag: tags.comment, class: "comment" },
]);

export const modelLanguage = [language, syntaxHighlighting(colors)];

/**
 * Reads one token, and returns its tag's name.
 * @param {StringStream} stream
 * @param {Nesting} nesting
 */
function token(stream, nesting) {
  if (nesting.commentDepth > 0 || stream.match("/*", false)) return blockComment(stream, nesting);
  if (stream.match(/^\/\/.*/)) return "comment";
  if (stream.match(STRING)) return "string";
  if (stream.match(NUMBER)) return "number";
  if (stream.match(NAME)) {
    const name = stream.current();
    return KEYWORDS.has(name) ? "keyword" : /^\p{Lu}/u.test(name) ? "typeName" : null;
  }
  if (stream.eat(/[([{]/)) nesting.bracketDepth++;
  else if (stream.eat(/[)\]}]/)) nesting.bracketDepth = Math.max(0, nesting.bracketDepth - 1);
  else stream.next();
  return null;
}

/**
 * @param {StringStream} stream
 * @param {Nesting} nesting
 */
function blockComment(stream, nesting) {
  do {
    if (stream.match("/*")) nesting.commentDepth++;
    else if (stream.match("*/")) nesting.commentDepth--;
    else stream.next();
  } while (nesting.commentDepth > 0 && !stream.eol());
  return "comment";
}
