// Zones and areas as the editor holds them: {kind, name, points}, in fractions of the picture.
// Nothing here changes its arguments, so an earlier list of shapes serves to undo.

import { bounds, corners } from "../parts/scene.js";

const SMALLEST = 0.005;

export const shapesOf = ({ zones, areas = [] }) => [
  ...areas.map(({ name, polygon }) => ({ kind: "area", name, points: polygon })),
  ...zones.map(({ name, box }) => ({ kind: "zone", name, points: corners(box) })),
];

export function layoutOf(shapes) {
  const those = (kind) => shapes.filter((shape) => shape.kind === kind);
  return {
    zones: those("zone").map(({ name, points }) => ({ name: name.trim(), box: bounds(points) })),
    areas: those("area").map(({ name, points }) => ({ name: name.trim(), polygon: points })),
  };
}

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

const rounded = (points) => points.map((point) => point.map((at) => Number(at.toFixed(4))));

export function newShape(kind, box, shapes) {
  let number = 1;
  while (shapes.some(({ name }) => name === `${kind}${number}`)) number += 1;
  return { kind, name: `${kind}${number}`, points: rounded(corners(box)) };
}

/** As far as the picture's edge allows. What overhangs it already may stay. */
function shifted(points, way) {
  const box = bounds(points);
  const allowed = way.map((step, axis) =>
    Math.min(Math.max(step, Math.min(0, -box[axis])), Math.max(0, 1 - box[axis + 2])),
  );
  return rounded(points.map((point) => point.map((at, axis) => at + allowed[axis])));
}

/** Moves one corner, or the whole shape if `corner` is null. A zone stays a box. */
export function moved(shape, corner, way) {
  const { kind, points } = shape;
  if (corner === null) return { ...shape, points: shifted(points, way) };
  const [point] = shifted([points[corner]], way);
  if (kind === "area") return { ...shape, points: points.with(corner, point) };
  const opposite = points[(corner + 2) % 4];
  const kept = point.map((at, axis) => {
    const side = Math.sign(points[corner][axis] - opposite[axis]);
    return opposite[axis] + side * Math.max(side * (at - opposite[axis]), SMALLEST);
  });
  return { ...shape, points: rounded(corners(bounds([kept, opposite]))) };
}

/** The middle of the edge that follows a corner. */
export function middle({ points }, corner) {
  const next = points[(corner + 1) % points.length];
  return rounded([points[corner].map((at, axis) => (at + next[axis]) / 2)])[0];
}

export function overlap(a, b) {
  return a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
}

/** Somebody else's shapes, with our changes since `base` made to them. */
export function merged(base, ours, theirs) {
  const has = (shapes, shape) => shapes.some((other) => same(other, shape));
  const kept = theirs.filter((shape) => has(ours, shape) || !has(base, shape));
  const added = ours.filter((shape) => !has(base, shape) && !has(kept, shape));
  // Two shapes of one name both stay, since either may be the one that is wanted.
  const isTaken = (shape) =>
    kept.some(({ kind, name }) => kind === shape.kind && name === shape.name);
  const renamed = (shape) => (isTaken(shape) ? { ...shape, name: `${shape.name} (mine)` } : shape);
  return [...kept, ...added.map(renamed)];
}
