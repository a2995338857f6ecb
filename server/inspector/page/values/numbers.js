// Numbers as people read them.

/** So many characters fit the narrowest field. */
const FIELD_LENGTH_MAX = 11;

/**
 * Whole numbers in full, and others to four digits.
 * @param {number} number
 */
export function figure(number) {
  const size = Math.abs(number);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return number.toExponential(2);
  const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return number.toLocaleString("en", digits);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export function counted(count, one, many = `${one}s`) {
  return `${figure(count)} ${count === 1 ? one : many}`;
}

/**
 * As many digits as fit a field. None is ever replaced by a zero or cut off with its exponent.
 * @param {number} number
 */
export function fitted(number) {
  const size = Math.abs(number);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e9);
  for (let digits = 17; ; digits--) {
    const rounded = digits === 17 ? number : Number(number.toPrecision(digits));
    const text = isPlain ? String(rounded) : rounded.toExponential();
    if (text.length <= FIELD_LENGTH_MAX) return text;
  }
}
