// Reads a filter. `or` binds more tightly than `and`, and parentheses group. A condition may be an
// expression, with parentheses of its own.

/** @typedef {string[][]} Conditions Met if one of each inner list is, as `where` has it. */

/** The instance takes no more in one selector. */
const CONDITIONS_MAX = 256;
const TOKEN = /"(?:\\.|[^"\\])*"|'[^']*'|\[[^\]]*\]|[()]|\s+|[^\s"'()[]+|./g;
const OPERATOR = /^[-+*/%<>=!&|.[]/;
const SIGNS = ["and", "or", "(", ")"];

/**
 * Throws an error for the user to read if the text is no filter.
 * @param {string} text
 * @returns {Conditions}
 */
export function parseConditions(text) {
  const parts = split(text);
  let next = 0;

  /** @param {string} sign */
  const takes = (sign) => parts[next] === sign && ++next > 0;

  /** @returns {Conditions} */
  function allOf() {
    const all = [...anyOf()];
    while (takes("and")) all.push(...anyOf());
    if (next < parts.length && parts[next] !== ")") {
      throw new Error(`"and" or "or" must come before "${parts[next]}".`);
    }
    return all;
  }

  function anyOf() {
    let any = single();
    while (takes("or")) any = either(any, single());
    return any;
  }

  function single() {
    if (takes("(")) {
      const inner = allOf();
      takes(")");
      return inner;
    }
    if (next < parts.length && !SIGNS.includes(parts[next])) return [[parts[next++]]];
    const place = next > 0 ? `follow "${parts[next - 1]}"` : `come before "${parts[0]}"`;
    throw new Error(`A condition must ${place}.`);
  }

  const conditions = parts.length > 0 ? allOf() : [];
  if (next < parts.length) throw new Error('A ")" has no "(".');
  return conditions;
}

/**
 * The signs, and the conditions between them. A sign in quotes or in a list is only text.
 * @param {string} text
 */
function split(text) {
  const tokens = Array.from(text.matchAll(TOKEN), ([token]) => token);
  const own = parenthesesOfExpressions(tokens);
  const parts = [""];
  for (const [place, token] of tokens.entries()) {
    if (SIGNS.includes(token) && !own.has(place)) parts.push(token, "");
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim()).filter((part) => part !== "");
}

/**
 * The places of those that follow an operator or a name, or that an operator follows.
 * @param {string[]} tokens
 */
function parenthesesOfExpressions(tokens) {
  const words = [...tokens.entries()].filter(([, token]) => token.trim() !== "");
  /** @type {Set<number>} */
  const own = new Set();
  /** @type {number[]} */
  const open = [];
  for (const [last, [, token]] of words.entries()) {
    if (token === "(") open.push(last);
    const first = token === ")" ? open.pop() : undefined;
    if (first === undefined) continue;
    const inside = words.slice(first, last + 1);
    const isInExpression =
      !SIGNS.includes(words[first - 1]?.[1] ?? "(") || OPERATOR.test(words[last + 1]?.[1] ?? "");
    if (!isInExpression) continue;
    if (inside.some(([, it]) => it === "and" || it === "or")) {
      throw new Error('Inside an expression, write "&&" for "and", and "||" for "or".');
    }
    inside.forEach(([place]) => own.add(place));
  }
  if (open.length > 0) throw new Error('A "(" is not closed.');
  return own;
}

/**
 * `(a and b) or c` is `(a or c) and (b or c)`.
 * @type {(left: Conditions, right: Conditions) => Conditions}
 */
function either(left, right) {
  const all = left.flatMap((first) => right.map((second) => [...first, ...second]));
  if (all.flat().length > CONDITIONS_MAX) {
    throw new Error(`This comes to more than ${CONDITIONS_MAX} conditions.`);
  }
  return all;
}
