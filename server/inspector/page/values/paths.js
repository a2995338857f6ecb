// Paths into the values that schemas describe.

/** @typedef {{properties?: Record<string, Shape>, items?: Shape, maxItems?: number}} Shape */

/**
 * Those to each number, name and string of some types.
 * @param {Record<string, Shape>} schemas
 * @returns {string[]}
 */
export function leavesOf(schemas) {
  return Object.entries(schemas).flatMap(([key, { properties, items, maxItems = 0 }]) => {
    const parts = items ? Object(Array(maxItems).fill(items)) : properties;
    return parts ? leavesOf(parts).map((it) => `${key}.${it}`) : [key];
  });
}

/**
 * The same, with each vector before its three axes.
 * @param {string[]} leaves
 */
export function withVectors(leaves) {
  return leaves.flatMap((path, index) => {
    const whole = path.slice(0, -".0".length);
    const isVector = leaves[index + 2] === `${whole}.2` && leaves[index + 3] !== `${whole}.3`;
    return path.endsWith(".0") && isVector && !whole.endsWith(".rotation") ? [whole, path] : [path];
  });
}

/** @param {string} path */
export function rootOf(path) {
  return path.split(".")[0];
}

/**
 * The name of the grid's component, which gives way to a model's own `Cell`.
 * @param {object | null} schemas
 */
export function cellType(schemas) {
  return "throng::Cell" in (schemas ?? {}) ? "throng::Cell" : "Cell";
}
