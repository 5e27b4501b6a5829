// The shapes over the picture, and what the mouse, a finger and the keyboard do to them.

import { h } from "../dom.js";
import { percent } from "../format.js";
import { bounds, caption, corners, layer, placedAt } from "../parts/scene.js";
import { middle, moved } from "./shapes.js";

const SLACK = 4; // CSS pixels that a click may slip without becoming a drag.
const STEP = 0.005;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Calls `move(way, start)` in fractions of the picture, until the pointer is lifted. */
function drag(down, move) {
  down.stopPropagation();
  down.preventDefault(); // The focus goes to what is chosen.
  if (!down.isPrimary || down.button !== 0) return;
  const surface = down.target.closest(".handles");
  const { left, top, width, height } = surface.getBoundingClientRect();
  const start = [(down.clientX - left) / width, (down.clientY - top) / height];
  const lifted = new AbortController();
  let isDrag = false;
  const follow = ({ clientX, clientY, isPrimary }) => {
    const [x, y] = [clientX - down.clientX, clientY - down.clientY];
    isDrag ||= isPrimary && Math.hypot(x, y) > SLACK;
    if (isDrag && isPrimary) move([x / width, y / height], start);
  };
  addEventListener("pointermove", follow, { signal: lifted.signal });
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, () => lifted.abort(), { signal: lifted.signal });
  }
}

/** What makes an element move a shape, or one of its corners. */
function grip(draft, index, corner) {
  const shape = draft.shapes[index];
  return {
    focused: draft.chosen === index && draft.corner === corner && draft.choices,
    onfocus: () => draft.choose(index, corner),
    onpointerdown: (down) => {
      draft.choose(index, corner);
      drag(down, (way) => draft.replace(index, moved(shape, corner, way), down));
    },
    onkeydown: (event) => {
      if (event.key in ARROWS) {
        const way = ARROWS[event.key].map((sign) => sign * STEP * (event.shiftKey ? 10 : 1));
        draft.replace(index, moved(shape, corner, way), `keys ${index} ${corner}`);
      } else if (event.key === "Delete" || event.key === "Backspace") {
        if (corner === null) draft.remove(index);
        else if (draft.canRemoveCorner) draft.removeCorner();
      } else {
        return;
      }
      event.preventDefault();
    },
  };
}

function drawNew(draft, kind, down) {
  draft.choose(null);
  const before = draft.shapes;
  drag(down, (way, start) => {
    const end = start.map((at, axis) => Math.min(Math.max(at + way[axis], 0), 1));
    const box = bounds([start, end]);
    if (Math.min(box[2] - box[0], box[3] - box[1]) < STEP) return;
    draft.change(before, down);
    draft.add(kind, box, down);
  });
}

/** `places` are where the handles lie in their parent. */
function cornerHandles(draft, places, kind) {
  return places.map((place, corner) =>
    h("button.handle", {
      ...grip(draft, draft.chosen, corner),
      class: kind && `${kind} corner${corner}`,
      style: placedAt(place),
      "aria-label": `Corner ${corner + 1} of ${draft.shape.name}`,
    }),
  );
}

/** No smaller than a fingertip, with the handles outside it, so that a small zone can be moved. */
function zoneFrame(draft, index) {
  const [x1, y1, x2, y2] = bounds(draft.shapes[index].points);
  const size = `width:${percent(x2 - x1)};height:${percent(y2 - y1)}`;
  const style = `${placedAt([(x1 + x2) / 2, (y1 + y2) / 2])};${size}`;
  const { onpointerdown } = grip(draft, index, null);
  const grips = index === draft.chosen && cornerHandles(draft, corners([0, 0, 1, 1]), "outside");
  // With `onclick`, a browser does not pass a touch on to the nearest button.
  return h("div.frame", { style, onpointerdown, onclick: () => {} }, grips);
}

function edgeHandles(draft) {
  const { shape, chosen } = draft;
  return shape.points.map((_, corner) => {
    const add = (gesture) => draft.addCorner(corner + 1, middle(shape, corner), gesture);
    const onpointerdown = (down) => {
      add(down);
      const grown = draft.shape;
      drag(down, (way) => draft.replace(chosen, moved(grown, corner + 1, way), down));
    };
    return h("button.handle.edge", {
      onpointerdown,
      onclick: (click) => click.detail === 0 && add(click),
      style: placedAt(middle(shape, corner)),
      "aria-label": `Add a corner after corner ${corner + 1}`,
    });
  });
}

/** Its handles follow it, so that Tab goes through them before the next shape. */
function editable(draft, { kind, name, points }, index) {
  const isChosen = index === draft.chosen;
  const outline = h("polygon.shape", {
    ...grip(draft, index, null),
    class: isChosen && "chosen",
    points: points.join(" "),
    tabindex: 0,
    role: "button",
    "aria-label": `Move ${name}`,
  });
  const grips =
    kind === "zone"
      ? zoneFrame(draft, index)
      : isChosen && [...cornerHandles(draft, points), ...edgeHandles(draft)];
  return h("div", { class: kind }, layer(outline), caption(points, name), grips);
}

/** A drag on the bare picture draws a shape of the `kind`. */
export function handles(draft, kind, suggested) {
  const hints = suggested.map(({ box }) => corners(box));
  return h(
    "div.handles",
    { onpointerdown: (down) => drawNew(draft, kind, down) },
    h(
      "div.suggested",
      {},
      layer(hints.map((points) => h("polygon", { points: points.join(" ") }))),
      hints.map((points, index) => caption(points, `suggestion ${index + 1}`)),
    ),
    draft.shapes.map((shape, index) => editable(draft, shape, index)),
  );
}
