// What a mouse or fingers do to the 3D view.

/**
 * Places and shifts are from the middle of the view, in halves of its height, with y up.
 * @typedef {object} Gestures
 * @property {(x: number, y: number) => void} turn By pixels.
 * @property {(x: number, y: number) => void} pan
 * @property {(factor: number, x: number, y: number) => void} zoom
 * @property {(x: number, y: number) => void} pick
 */

/** A press that moves further than this is a drag. A click this near to a speck picks it. */
export const SLACK_PIXELS = 4;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Gestures} gestures
 */
export function listenForGestures(canvas, gestures) {
  /** @type {Map<number, PointerEvent>} The last event of each pointer that is down. */
  const pointers = new Map();
  let [isPanning, travel] = [false, 0];

  /** @type {(x: number, y: number) => [number, number]} */
  const placeOf = (x, y) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [(2 * (x - left) - width) / height, 1 - (2 * (y - top)) / height];
  };

  canvas.onpointerdown = (press) => {
    canvas.setPointerCapture(press.pointerId);
    pointers.set(press.pointerId, press);
    isPanning = press.button !== 0 || press.shiftKey;
    travel = pointers.size === 1 && press.button === 0 ? 0 : Infinity;
  };

  canvas.onpointermove = (move) => {
    const last = pointers.get(move.pointerId);
    if (!last) return;
    pointers.set(move.pointerId, move);
    const [x, y] = [move.clientX - last.clientX, move.clientY - last.clientY];
    travel += Math.hypot(x, y);
    const other = [...pointers.values()].find((it) => it !== move);
    if (!other && !isPanning) return gestures.turn(x, y);
    // The middle of two fingers moves half as far as one of them.
    const unit = (canvas.clientHeight / 2) * pointers.size;
    gestures.pan(x / unit, -y / unit);
    if (!other) return;
    const middle = placeOf((move.clientX + other.clientX) / 2, (move.clientY + other.clientY) / 2);
    gestures.zoom(gap(last, other) / gap(move, other), ...middle);
  };

  canvas.onpointerup = canvas.onpointercancel = (release) => {
    const isClick = release.type === "pointerup" && travel <= SLACK_PIXELS;
    if (pointers.delete(release.pointerId) && isClick) {
      gestures.pick(...placeOf(release.clientX, release.clientY));
    }
  };

  canvas.onwheel = (event) => {
    event.preventDefault();
    const pixels = (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33) * event.deltaY;
    gestures.zoom(Math.exp(pixels / 600), ...placeOf(event.clientX, event.clientY));
  };

  canvas.oncontextmenu = (event) => event.preventDefault();
}

/** @type {(a: PointerEvent, b: PointerEvent) => number} In pixels, and never zero. */
const gap = (a, b) => Math.max(1, Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY));
