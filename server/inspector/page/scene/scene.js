// The 3D view: a canvas, its camera, and a ring round the selected entity.

import { SLACK_PIXELS, listenForGestures } from "./gestures.js";
import { edges, grid } from "./guides.js";
import { Orbit, SPREAD } from "./orbit.js";
import { Renderer } from "./renderer.js";

/**
 * @typedef {object} Shown
 * @property {unknown} world Each new one gets a new camera.
 * @property {import("../wire/sample.js").Sample | null} sample
 * @property {import("../wire/replies.js").Box | null} bounds
 * @property {number | null} selected
 * @property {number[] | undefined} position Of the selected entity, which the sample may lack.
 * @property {boolean} isFollowing
 */

export class Scene {
  canvas = Object.assign(document.createElement("canvas"), {
    id: "view",
    role: "img",
    ariaLabel: "The world",
  });
  marker = Object.assign(document.createElement("div"), { id: "marker", hidden: true });
  #gl = this.canvas.getContext("webgl2", { alpha: false });
  #renderer = this.#gl && new Renderer(this.#gl);
  #orbit = new Orbit();
  /** @type {Partial<Shown>} */
  #shown = {};
  /** @type {number[][] | null} Drawn under a world that has no bounds. Null until it is framed. */
  #ground = null;
  /** Until the user moves the camera, it frames the world again whenever the view is resized. */
  #isFramed = false;
  #isDrawDue = false;

  /** @param {(entity: number | null) => void} onPick */
  constructor(onPick) {
    const { canvas } = this;
    listenForGestures(canvas, {
      turn: (...by) => this.#move((orbit) => orbit.turn(...by)),
      pan: (...by) => this.#move((orbit) => orbit.pan(...by)),
      zoom: (...by) => this.#move((orbit) => orbit.zoom(...by)),
      pick: (...place) => onPick(this.#pick(...place)),
    });
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.#renderer = this.#gl && new Renderer(this.#gl);
    });
    new ResizeObserver(() => (this.#isFramed ? this.frame() : this.#redraw())).observe(canvas);
  }

  get canDraw() {
    return this.#renderer !== null;
  }

  /** @param {Shown} shown */
  show(shown) {
    const { world, sample, bounds } = shown;
    const last = this.#shown;
    if (Object.entries(shown).every(([key, it]) => it === Reflect.get(last, key))) return;
    this.#shown = shown;
    if (world !== last.world) this.#ground = null;
    if (sample && sample !== last.sample) {
      if (!this.#ground && sample.count > 0) this.#startCamera();
      this.#renderer?.load(sample, bounds ? edges(bounds) : (this.#ground ?? []));
    }
    this.#redraw();
  }

  frame() {
    const { clientWidth, clientHeight } = this.canvas;
    this.#move((orbit) => orbit.frame(this.#extent(), clientWidth / clientHeight));
    this.#isFramed = true;
  }

  lookDown() {
    Object.assign(this.#orbit, { yaw: 0, pitch: Math.PI / 2 });
    this.frame();
  }

  /** Looks down on a flat world, and at any other from a corner. */
  #startCamera() {
    const { min, max } = this.#extent();
    const [width, height, depth] = max.map((it, axis) => it - min[axis]);
    const isFlat = height < 0.03 * Math.min(width, depth);
    this.#orbit = Object.assign(new Orbit(), isFlat ? { yaw: 0, pitch: 1.1 } : {});
    this.#ground = grid({ min, max });
    this.frame();
  }

  #extent() {
    const { sample, bounds } = this.#shown;
    return sample?.extent() ?? bounds ?? { min: [-1, -1, -1], max: [1, 1, 1] };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #pick(x, y) {
    const slack = (2 * SLACK_PIXELS * SPREAD) / this.canvas.clientHeight;
    return this.#shown.sample?.pick(this.#orbit.pose.eye, this.#orbit.ray(x, y), slack) ?? null;
  }

  /** @param {(orbit: Orbit) => void} change */
  #move(change) {
    change(this.#orbit);
    this.#isFramed = false;
    this.#redraw();
  }

  #redraw() {
    if (!this.#isDrawDue) requestAnimationFrame(() => this.#draw());
    this.#isDrawDue = true;
  }

  #draw() {
    this.#isDrawDue = false;
    const { sample, selected = null, isFollowing } = this.#shown;
    const found = sample?.find(selected);
    const position = found?.position ?? this.#shown.position;
    if (position && isFollowing) this.#orbit.target = position;
    fitPixels(this.canvas);
    this.#renderer?.draw(this.#orbit);
    this.#mark(position, found ? Math.hypot(...found.half) : 0);
  }

  /**
   * @param {number[] | undefined} position
   * @param {number} radius
   */
  #mark(position, radius) {
    const { canvas, marker } = this;
    const { x, y, depth } = position ? this.#orbit.project(position) : { x: 0, y: 0, depth: 0 };
    const unit = canvas.clientHeight / 2;
    const width = Math.min(Math.max(16, (2 * radius * unit) / depth / SPREAD), unit);
    marker.hidden = depth <= 0;
    marker.style.left = `${canvas.clientWidth / 2 + x * unit}px`;
    marker.style.top = `${unit - y * unit}px`;
    marker.style.width = marker.style.height = `${width}px`;
  }
}

/**
 * Gives a canvas one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 */
function fitPixels(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
