// Draws a sample, the grid and some lines with WebGL.

import { SPREAD } from "./orbit.js";
import { RECORD } from "../wire/sample.js";
import { ENTITIES, GROUND, LINES } from "./shaders.js";

/** The triangles of a cube, anticlockwise. A corner's three bits are its x, y and z. */
const CUBE = [
  0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5,
  3, 7, 5,
];

/** A program, with the buffer that it draws from. */
class Layer {
  count = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {{vertex: string, fragment: string}} sources
   */
  constructor(gl, { vertex, fragment }) {
    this.gl = gl;
    this.program = gl.createProgram();
    this.#attach(gl.VERTEX_SHADER, vertex);
    this.#attach(gl.FRAGMENT_SHADER, fragment);
    gl.linkProgram(this.program);
    this.vertices = gl.createVertexArray();
    this.buffer = gl.createBuffer();
    gl.bindVertexArray(this.vertices);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffer);
  }

  /**
   * @param {number} stage
   * @param {string} source
   */
  #attach(stage, source) {
    const { gl } = this;
    const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS))
      throw new Error(`${gl.getShaderInfoLog(shader)}`);
    gl.attachShader(this.program, shader);
  }

  /**
   * @param {ArrayBufferView} data
   * @param {number} count
   */
  fill(data, count) {
    this.gl.bindBuffer(this.gl.ARRAY_BUFFER, this.buffer);
    this.gl.bufferData(this.gl.ARRAY_BUFFER, data, this.gl.DYNAMIC_DRAW);
    this.count = count;
  }

  /** @param {string} name */
  uniform(name) {
    return this.gl.getUniformLocation(this.program, name);
  }

  /** @param {import("./orbit.js").Orbit} orbit */
  use(orbit) {
    const { gl } = this;
    gl.useProgram(this.program);
    gl.bindVertexArray(this.vertices);
    Object.entries(orbit.pose).forEach(([name, vector]) =>
      gl.uniform3fv(this.uniform(name), vector),
    );
    gl.uniform2f(this.uniform("spread"), (SPREAD * gl.canvas.width) / gl.canvas.height, SPREAD);
    gl.uniform1f(this.uniform("pixel"), (2 * SPREAD * devicePixelRatio) / gl.canvas.height);
    gl.uniform1f(this.uniform("focus"), orbit.distance);
  }
}

export class Renderer {
  #hasWalls = false;
  /** @type {{box: import("../wire/replies.js").Box, texture: WebGLTexture}[]} */
  #images = [];

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.ground = new Layer(gl, GROUND);
    this.lines = new Layer(gl, LINES);
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);

    this.entities = new Layer(gl, ENTITIES);
    const attributes = [
      { size: 3, type: gl.FLOAT, start: RECORD.position },
      { size: 3, type: gl.FLOAT, start: RECORD.half },
      { size: 4, type: gl.SHORT, start: RECORD.rotation, isShare: true },
      { size: 3, type: gl.UNSIGNED_BYTE, start: RECORD.color, isShare: true },
      { size: 1, type: gl.UNSIGNED_BYTE, start: RECORD.mesh },
    ];
    attributes.forEach(({ size, type, start, isShare = false }, location) => {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, type, isShare, RECORD.bytes, start);
      gl.vertexAttribDivisor(location, 1);
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint16Array(CUBE), gl.STATIC_DRAW);

    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.clearColor(0x10 / 255, 0x14 / 255, 0x1c / 255, 1);
  }

  /**
   * @param {import("../wire/sample.js").Sample} sample
   * @param {number[][]} lineEnds
   */
  load(sample, lineEnds) {
    this.entities.fill(sample.bytes, sample.count);
    this.lines.fill(new Float32Array(lineEnds.flat()), lineEnds.length);
    this.#hasWalls = sample.hasWalls();
  }

  /** @param {import("../wire/grid.js").GridImage[]} images Each lies over those before it. */
  loadGround(images) {
    const { gl } = this;
    const { TEXTURE_2D, RGB } = gl;
    this.#images.forEach(({ texture }) => gl.deleteTexture(texture));
    this.#images = images.map(({ box, width, height, bytes }) => {
      const texture = gl.createTexture();
      gl.bindTexture(TEXTURE_2D, texture);
      gl.texImage2D(TEXTURE_2D, 0, RGB, width, height, 0, RGB, gl.UNSIGNED_BYTE, bytes);
      gl.generateMipmap(TEXTURE_2D);
      gl.texParameteri(TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
      gl.texParameteri(TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
      gl.texParameteri(TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
      return { box, texture };
    });
  }

  /**
   * It has no depth, so it hides nothing, and it is seen from either side.
   * @param {import("./orbit.js").Orbit} orbit
   */
  #drawGround(orbit) {
    const { gl, ground } = this;
    const features = [gl.DEPTH_TEST, gl.CULL_FACE];
    features.forEach((it) => gl.disable(it));
    ground.use(orbit);
    for (const { box, texture } of this.#images) {
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.uniform3fv(ground.uniform("low"), box.min);
      gl.uniform3fv(ground.uniform("high"), box.max);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }
    features.forEach((it) => gl.enable(it));
  }

  /** @param {import("./orbit.js").Orbit} orbit */
  draw(orbit) {
    const { gl, lines, entities } = this;
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.#drawGround(orbit);
    lines.use(orbit);
    gl.drawArrays(gl.LINES, 0, lines.count);
    entities.use(orbit);
    for (const drawsWalls of this.#hasWalls ? [false, true] : [false]) {
      gl.depthMask(!drawsWalls);
      gl.uniform1i(entities.uniform("drawsWalls"), Number(drawsWalls));
      gl.drawElementsInstanced(gl.TRIANGLES, CUBE.length, gl.UNSIGNED_SHORT, 0, entities.count);
    }
  }
}
