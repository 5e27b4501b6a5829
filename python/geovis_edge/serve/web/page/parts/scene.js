// A camera's view: its picture, zones, areas, objects and skeletons. Shapes are drawn in fractions
// of the picture, and words are laid over them, so that they keep their size.

import { h } from "../dom.js";
import { percent } from "../format.js";

const LEAST_CONFIDENCE = 0.3;
const UNKNOWN_SIZE = [16, 9];

export const corners = ([x1, y1, x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
];

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const placedAt = ([x, y]) => `left:${percent(x)};top:${percent(y)}`;

export const layer = (...shapes) =>
  h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...shapes);

/** A name under its outline, since the label of the person who uses a zone is above. */
export function caption(points, text, kind) {
  const [x1, , x2, y2] = bounds(points);
  const style = `left:${percent((x1 + x2) / 2)};top:min(${percent(y2)}, 100% - 22px)`;
  return h("span.tag.below", { class: kind, style }, text);
}

/** `frame` is as in /api/live. `over` is laid on top. */
export function scene(frame, { picture, over, ...properties } = {}) {
  const size = frame?.size ?? UNKNOWN_SIZE;
  const drawn = frame ? [...places(frame), ...objects(frame), ...skeletons(frame)] : [];
  return h(
    "div.scene",
    { ...properties, style: `--shape:${size[0] / size[1]}` },
    h(
      "div.drawing",
      {},
      picture && h("img", { src: picture, alt: "The camera's picture" }),
      layer(drawn.map(([shape]) => shape)),
      drawn.map(([, tag]) => tag),
    ),
    over,
  );
}

const outline = (points, text, kind) => [
  h("polygon", { points: points.join(" "), class: kind }),
  caption(points, text, kind),
];

function places({ zones = [], areas = [], in_use = [] }) {
  return [
    ...areas.map(({ name, polygon }) => outline(polygon, name, "area")),
    ...zones.map(({ name, box }) =>
      outline(corners(box), name, in_use.includes(name) ? "zone used" : "zone"),
    ),
  ];
}

function objects({ objects, size }) {
  return objects
    .filter(({ box }) => !box.includes(null))
    .map(({ id, box }) => outline(corners(box.map((at, i) => at / size[i % 2])), id, "object"));
}

function skeletons({ people, size, bones, colours }) {
  return people.flatMap(({ id, keypoints, guess }) => {
    const joints = keypoints.map(([x, y, confidence]) => {
      const isMissing = x === null || y === null || (!x && !y) || confidence < LEAST_CONFIDENCE;
      return isMissing ? null : [(x / size[0]).toFixed(4), (y / size[1]).toFixed(4)];
    });
    const seen = joints.filter(Boolean);
    if (!seen.length) return [];
    const lines = bones.filter((bone) => bone.every((joint) => joints[joint]));
    const d = [
      ...lines.map(([from, to]) => `M${joints[from]}L${joints[to]}`),
      ...seen.map((joint) => `M${joint}h0.0001`),
    ].join("");
    const style = `color:${colours[guess?.label] ?? "inherit"}`;
    const [x1, y1, x2] = bounds(seen);
    const place = placedAt([(x1 + x2) / 2, Math.max(y1, 0.1)]);
    const words = [id, guess?.label, guess?.target].filter((word) => (word ?? null) !== null);
    const tag = h("span.tag.above", { style: `${style};${place}` }, words.join(" "));
    return [[h("path.skeleton", { d, style }), tag]];
  });
}
