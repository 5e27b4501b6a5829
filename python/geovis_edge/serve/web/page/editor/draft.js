// The shapes that are being edited, with their history and the saved version that they began from.

import { update } from "../state.js";
import { layoutOf, newShape, same, shapesOf } from "./shapes.js";

export class Draft {
  /** The index of the chosen shape, and of its chosen corner. */
  chosen = null;
  corner = null;
  /** Counts them, since a shape that is chosen again takes the focus again. */
  choices = 0;
  past = [];
  future = [];
  #gesture = null;

  constructor(layout, version) {
    this.base = this.shapes = shapesOf(layout);
    this.version = version;
  }

  get shape() {
    return this.shapes[this.chosen];
  }

  get isChanged() {
    return !same(layoutOf(this.shapes), layoutOf(this.base));
  }

  choose(index, corner = null) {
    this.chosen = index;
    this.corner = corner;
    this.choices += 1;
    update();
  }

  /** Changes in a row with the same `gesture`, such as one drag, are undone together. */
  change(shapes, gesture = Symbol()) {
    if (gesture !== this.#gesture) this.past.push(this.shapes);
    this.#gesture = gesture;
    this.shapes = shapes;
    this.future = [];
    update();
  }

  replace(index, shape, gesture) {
    this.change(this.shapes.with(index, shape), gesture);
  }

  add(kind, box, gesture) {
    this.change([...this.shapes, newShape(kind, box, this.shapes)], gesture);
    this.choose(this.shapes.length - 1);
  }

  remove(index) {
    this.change(this.shapes.toSpliced(index, 1));
    this.choose(null);
  }

  addCorner(corner, point, gesture) {
    const points = this.shape.points.toSpliced(corner, 0, point);
    this.replace(this.chosen, { ...this.shape, points }, gesture);
    this.choose(this.chosen, corner);
  }

  get canRemoveCorner() {
    return this.corner !== null && this.shape?.kind === "area" && this.shape.points.length > 3;
  }

  removeCorner() {
    const points = this.shape.points.toSpliced(this.corner, 1);
    this.replace(this.chosen, { ...this.shape, points });
    this.choose(this.chosen);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.shapes);
    this.shapes = from.pop();
    this.#gesture = null;
    this.choose(this.shape ? this.chosen : null);
  }
}
