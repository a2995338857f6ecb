// The WebGL programs. Every entity is drawn as a box, out of which rays cut a ball or a capsule.

import { MESH } from "../wire/sample.js";

const COMMON = `#version 300 es
precision highp float;
uniform vec3 eye, right, up, forward;
// The tangents of half of the field of view, and the size of a pixel one metre away.
uniform vec2 spread;
uniform float pixel;
// To the point that the camera circles.
uniform float focus;

vec4 project(vec3 offset) {
  float depth = dot(offset, forward);
  return vec4(vec2(dot(offset, right), dot(offset, up)) / spread, depth - 2e-3 * focus, depth);
}

// Logarithmic, so that a marble and a floor a kilometre wide can share a picture.
float depthOf(vec3 offset) {
  return log2(1.0 + 1e3 * dot(offset, forward) / focus) / 40.0;
}

vec3 turn(vec4 rotation, vec3 point) {
  return point + 2.0 * cross(rotation.xyz, cross(rotation.xyz, point) + rotation.w * point);
}
`;

export const ENTITIES = {
  vertex: `${COMMON}
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 halfSize;
layout(location = 2) in vec4 rotation;
layout(location = 3) in vec3 color;
layout(location = 4) in float mesh;
uniform bool drawsWalls;
out vec3 local, offset;
flat out vec3 size, paint;
flat out vec4 pose;
flat out int kind;

void main() {
  kind = int(mesh);
  pose = normalize(rotation);
  paint = color;
  // Nothing shrinks out of sight, and a bare position is a dot.
  float least = pixel * dot(position - eye, forward);
  float largest = max(halfSize.x, max(halfSize.y, halfSize.z));
  float smallest = kind == ${MESH.dart} ? 3.0 * least : 1.3 * least;
  size = largest > 0.0 ? halfSize * max(1.0, smallest / largest) : vec3(2.5 * least);
  local = vec3((ivec3(gl_VertexID) >> ivec3(0, 1, 2)) & 1) * 2.0 - 1.0;
  if (kind == ${MESH.dart}) local.xy *= 0.5 + 0.5 * local.z;
  offset = position - eye + turn(pose, local * size);
  gl_Position = (kind == ${MESH.wall}) == drawsWalls ? project(offset) : vec4(2.0, 2.0, 2.0, 1.0);
}`,
  fragment: `${COMMON}
in vec3 local, offset;
flat in vec3 size, paint;
flat in vec4 pose;
flat in int kind;
out vec4 result;

// The steps along a ray to where it enters the unit ball, or else to where it passes nearest.
float enterBall(vec3 start, vec3 ray, out bool hits) {
  float rate = max(dot(ray, ray), 1e-30);
  float nearest = -dot(start, ray) / rate;
  vec3 aside = start + ray * nearest;
  hits = dot(aside, aside) <= 1.0;
  return nearest - sqrt(max(0.0, 1.0 - dot(aside, aside)) / rate);
}

void main() {
  vec3 hit = offset;
  vec3 normal = normalize(cross(dFdx(local * size), dFdy(local * size)));
  vec3 pixelsToFaces = (1.0 - abs(local)) / max(fwidth(local), 1e-9);
  float width = min(size.x, min(size.y, size.z)) / (pixel * dot(offset, forward));
  bool isOnRim = kind != ${MESH.dart} && (width > 2.0 || kind == ${MESH.wall})
    && dot(step(pixelsToFaces, vec3(1.0)), vec3(1.0)) > 1.5;
  if (kind == ${MESH.ball} || kind == ${MESH.capsule}) {
    vec3 stretch = size;
    if (kind == ${MESH.capsule}) stretch.y = min(size.x, min(size.y, size.z));
    vec3 start = local * size / stretch;
    vec3 ray = turn(vec4(-pose.xyz, pose.w), normalize(offset)) / stretch;
    bool hits;
    // A ray enters a capsule by its ball that is nearest to where the ray enters the tube round it.
    float toTube = enterBall(vec3(start.x, 0.0, start.z), vec3(ray.x, 0.0, ray.z), hits);
    float halfLength = max(0.0, size.y / stretch.y - 1.0);
    start.y -= clamp(start.y + ray.y * toTube, -halfLength, halfLength);
    float along = enterBall(start, ray, hits);
    if (!hits) discard;
    hit += normalize(offset) * along;
    normal = normalize((start + ray * along) / stretch);
    isOnRim = false;
  }
  float facing = dot(turn(pose, normal), 0.56 * up - 0.746 * forward - 0.36 * right);
  float light = 0.48 + 0.6 * max(0.0, 0.12 + 0.88 * facing);
  float haze = clamp(1.9 - 0.95 * dot(hit, forward) / focus, 0.45, 1.0);
  result = kind == ${MESH.wall}
    ? vec4(paint, isOnRim ? 0.55 : 0.06)
    : vec4(paint * light * haze * (isOnRim ? 0.7 : 1.0), 1.0);
  gl_FragDepth = depthOf(hit);
}`,
};

export const LINES = {
  vertex: `${COMMON}
layout(location = 0) in vec3 position;
out vec3 offset;

void main() {
  offset = position - eye;
  gl_Position = project(offset);
}`,
  fragment: `${COMMON}
in vec3 offset;
out vec4 result;

void main() {
  result = vec4(0.22, 0.26, 0.34, 1.0);
  gl_FragDepth = depthOf(offset * 1.001);
}`,
};

export const GROUND = {
  vertex: `${COMMON}
uniform vec3 low, high;
out vec2 share;

void main() {
  share = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = project(mix(low, high, share.xxy) - eye);
}`,
  fragment: `${COMMON}
uniform sampler2D cells;
in vec2 share;
out vec4 result;

void main() {
  result = texture(cells, share);
}`,
};
