// A line chart and a histogram, drawn by uPlot.

import { figure } from "../values/numbers.js";
import { uPlot } from "../vendor/uplot.js";

const INK = "#8e99b0";
const GRID = "#222939";
const BARS = ["#6ea8ff", "#ffc453"];
/** About the width of a digit in the axes' font, in pixels. */
const DIGIT_WIDTH = 6;
/** More than fit along any axis. */
const MARKS_MAX = 50;
/** Ticks are whole, and so are the steps between their marks. */
const TICK_STEPS = Array.from(
  { length: 45 },
  (_, it) => [1, 2, 5][it % 3] * 10 ** Math.floor(it / 3),
);

/** @type {uPlot.Axis} */
const AXIS = {
  stroke: INK,
  font: "10px system-ui, sans-serif",
  gap: 3,
  grid: { stroke: GRID, width: 1 },
  ticks: { show: false },
  // uPlot's own loop never ends where adding a step leaves a float as it is.
  splits: (_plot, _axis, min, max, step) => {
    const first = Math.ceil(min / step);
    const length = Math.min(MARKS_MAX, Math.floor(max / step) - first + 1);
    return Array.from({ length }, (_, index) => (first + index) * step);
  },
  values: (_, splits) => splits.map(figure),
};

/** @type {uPlot.Axis} */
const VERTICAL_AXIS = {
  ...AXIS,
  space: 22,
  size: (_, labels) => 10 + DIGIT_WIDTH * Math.max(1, ...(labels ?? []).map((it) => it.length)),
};

/** @type {WeakMap<HTMLElement, {plot: uPlot, key: string}>} */
const plots = new WeakMap();

/**
 * @param {HTMLElement} frame
 * @param {number[]} ticks
 * @param {{color: string, values: (number | null)[]}[]} lines A null leaves a gap.
 */
export function drawLines(frame, ticks, lines) {
  const series = lines.map(({ color }) => ({
    stroke: color,
    width: 1.5,
    points: { size: 4, fill: color },
  }));
  /** @type {uPlot.Range.Function} A paused world has only one reading. */
  const x = (_, first, last) => [first, Math.max(last, first + 1)];
  draw(frame, [ticks, ...lines.map((it) => it.values)], { series, x, steps: TICK_STEPS });
}

/**
 * What lies outside the range gets a bar of another colour at each end.
 * @param {HTMLElement} frame
 * @param {{min: number, max: number, bins: number[], below: number, above: number}} histogram
 */
export function drawBars(frame, { min, max, bins, below, above }) {
  const binWidth = (max - min) / bins.length;
  const counts = [null, ...bins, null];
  const outside = [below, ...bins.map(() => null), above];
  const middles = counts.map((_, index) => min + (index - 0.5) * binWidth);
  const paths = uPlot.paths.bars?.({ size: [1], gap: 1 });
  const series = BARS.map((fill) => ({ fill, width: 0, paths, points: { show: false } }));
  /** @type {uPlot.Range.Function} From the first bin's start to the last one's end. */
  const x = (_, first, last) => {
    const half = (last - first) / (counts.length - 1) / 2;
    return [first - half, last + half];
  };
  /** @type {uPlot.Range.Function} */
  const y = (_, _shortest, tallest) => [0, Math.max(1, tallest)];
  draw(frame, [middles, counts, outside], { series, x, y });
}

/**
 * Fills `frame` with a plot, which is kept for as long as its series and its size are the same.
 * `x` and `y` give the axes' ranges, and `steps` the distances that marks on x may have.
 * @param {HTMLElement} frame
 * @param {uPlot.AlignedData} data
 * @param {{series: uPlot.Series[], x: uPlot.Range.Function, y?: uPlot.Range.Function,
 *   steps?: number[]}} style
 */
function draw(frame, data, { series, x, y, steps }) {
  const [width, height] = [frame.clientWidth, frame.clientHeight];
  const key = JSON.stringify([series, width, height]);
  const shown = plots.get(frame);
  if (shown?.key === key) return shown.plot.setData(data);
  shown?.plot.destroy();
  /** @type {uPlot.Options} */
  const options = {
    width,
    height,
    padding: [8, 14, 0, 0],
    cursor: { show: false },
    legend: { show: false },
    scales: { x: { time: false, range: x }, y: y ? { range: y } : {} },
    axes: [{ ...AXIS, ...(steps && { incrs: steps }), size: 18 }, VERTICAL_AXIS],
    series: [{}, ...series],
  };
  plots.set(frame, { plot: new uPlot(options, data, frame), key });
}
