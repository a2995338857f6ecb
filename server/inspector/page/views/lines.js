// Turns readings into the lines of a chart.

/** @import { Stat } from "../wire/replies.js" */
/** @typedef {{name: string, color: string, values: (number | null)[]}} Line A null is unknown. */

const PALETTE = ["#ffc453", "#4cc38a", "#b48cff", "#5ad1e6", "#ff9d66", "#f28ad0"];
const OTHERS_COLOR = "#8e99b0";
const TEAM_COLORS = new Map([
  ["Red", "#ff6b70"],
  ["Blue", "#6ea8ff"],
]);
const FIGURES = /** @type {const} */ (["mean", "min", "max", "value"]);

/**
 * @param {Stat[]} stats
 * @returns {Line[]}
 */
export function linesOf(stats) {
  if (stats.some((it) => it.values)) return linesOfValues(stats);
  const given = FIGURES.filter((name) => stats.some((it) => it[name] !== undefined));
  const names = given.length > 0 ? given : /** @type {const} */ (["count"]);
  return names.map((name, index) => ({
    name,
    color: PALETTE[index],
    values: stats.map((it) => it[name] ?? null),
  }));
}

/**
 * A line for each of the values that were ever commonest, so one that dies out keeps its own.
 * @param {Stat[]} stats
 */
function linesOfValues(stats) {
  const counts = stats.map((it) => new Map(Object.entries(it.values ?? {})));
  /** @type {Map<string, number>} */
  const peaks = new Map();
  for (const [name, count] of counts.flatMap((it) => [...it])) {
    peaks.set(name, Math.max(count, peaks.get(name) ?? 0));
  }
  const commonest = [...peaks].sort((a, b) => b[1] - a[1]).slice(0, PALETTE.length);
  const names = commonest.map(([name]) => name).sort();
  const lines = names.map((name, index) => ({
    name,
    color: TEAM_COLORS.get(name) ?? PALETTE[index],
    // The instance names only its commonest values, and this may be among the rest.
    values: counts.map((it, at) => it.get(name) ?? (stats[at].other_values ? null : 0)),
  }));
  if (peaks.size === names.length) return lines;
  const rest = stats.map(({ count }, at) =>
    lines.reduce((left, it) => left - (it.values[at] ?? 0), count),
  );
  return [...lines, { name: "others", color: OTHERS_COLOR, values: rest }];
}
