// The 3D view: a canvas, its camera, and a ring round the selected entity.

import { SLACK_PIXELS, listenForGestures } from "./gestures.js";
import { edges, grid } from "./guides.js";
import { Orbit, SPREAD } from "./orbit.js";
import { Renderer } from "./renderer.js";

/**
 * @typedef {object} Shown
 * @property {unknown} world Each new one gets a new camera.
 * @property {import("../wire/sample.js").Sample | null} sample
 * @property {import("../wire/grid.js").GridImage[]} gridImages The first is of the whole grid.
 * @property {import("../wire/replies.js").Box | null} bounds
 * @property {number | null} selected
 * @property {number[] | undefined} position Of the selected entity, which the sample may lack.
 * @property {boolean} isFollowing
 */

/**
 * @typedef {object} Listeners
 * @property {(entity: number | null) => void} onPick
 * @property {(cell: number[]) => void} onPickCell
 * @property {(window: import("../wire/grid.js").Window | null) => void} onLook Null if it has no end.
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
  #floorLines = null;
  /** Until the user moves the camera, it frames the world again whenever the view is resized. */
  #isFramed = false;
  #isDrawDue = false;
  #listeners;

  /** @param {Listeners} listeners */
  constructor(listeners) {
    const { canvas } = this;
    this.#listeners = listeners;
    listenForGestures(canvas, {
      turn: (...by) => this.#move((orbit) => orbit.turn(...by)),
      pan: (...by) => this.#move((orbit) => orbit.pan(...by)),
      zoom: (...by) => this.#move((orbit) => orbit.zoom(...by)),
      pick: (...place) => this.#pick(...place),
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
    const { world, sample, gridImages, bounds } = shown;
    const last = this.#shown;
    if (Object.entries(shown).every(([key, it]) => it === Reflect.get(last, key))) return;
    this.#shown = shown;
    if (world !== last.world) this.#floorLines = null;
    if (sample && sample !== last.sample) {
      if (!this.#floorLines && sample.count + gridImages.length > 0) this.#startCamera();
      this.#renderer?.loadGround(gridImages);
      this.#renderer?.load(sample, bounds ? edges(bounds) : (this.#floorLines ?? []));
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
    const pitch = this.#shown.gridImages?.length ? Math.PI / 2 : 1.1;
    this.#orbit = Object.assign(new Orbit(), isFlat ? { yaw: 0, pitch } : {});
    this.#floorLines = grid({ min, max });
    this.frame();
  }

  #extent() {
    const { sample, gridImages, bounds } = this.#shown;
    return (
      gridImages?.[0]?.box ?? sample?.extent() ?? bounds ?? { min: [-1, -1, -1], max: [1, 1, 1] }
    );
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #pick(x, y) {
    const slack = (2 * SLACK_PIXELS * SPREAD) / this.canvas.clientHeight;
    const { sample, gridImages } = this.#shown;
    const entity = sample?.pick(this.#orbit.pose.eye, this.#orbit.ray(x, y), slack) ?? null;
    const cell = entity === null && gridImages?.length ? this.#orbit.cellAt(x, y) : null;
    if (cell) this.#listeners.onPickCell(cell);
    else this.#listeners.onPick(entity);
  }

  /** The cells that may be in sight. */
  #window() {
    const aspect = this.canvas.clientWidth / this.canvas.clientHeight;
    const corners = [-aspect, aspect].flatMap((x) => [-1, 1].map((y) => this.#orbit.cellAt(x, y)));
    if (!corners.every((it) => it !== null)) return null;
    const axes = [0, 1].map((axis) => corners.map((it) => it[axis]));
    return { from: axes.map((it) => Math.min(...it)), to: axes.map((it) => Math.max(...it) + 1) };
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
    this.#listeners.onLook(this.#window());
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
