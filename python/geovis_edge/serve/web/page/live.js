// A tile for each camera. Only the tiles in view ask for frames.

import { byId, element } from "./dom.js";
import { Drawing } from "./drawing.js";
import { getJson, repeat } from "./request.js";

const tiles = new Map();
const inView = new Set();
const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
});

export function setCameras(cameras, namesChanged) {
  if (namesChanged) {
    observer.disconnect();
    inView.clear();
    tiles.clear();
    for (const { name } of cameras) {
      const [canvas, state] = [element("canvas"), element("span")];
      const caption = element("figcaption", {}, element("strong", {}, name), state);
      const figure = element("figure", {}, canvas, caption);
      tiles.set(name, { figure, canvas, state });
      observer.observe(figure);
    }
    byId("live-tab").replaceChildren(...[...tiles.values()].map((tile) => tile.figure));
  }
  for (const camera of cameras) tiles.get(camera.name).camera = camera;
}

function draw({ figure, canvas, state, camera }, frame) {
  const drawing = new Drawing(canvas, camera);
  for (const { name, box } of camera.zones) {
    const used = frame.in_use.includes(name);
    drawing.box(box, name, used ? { colour: "#e8d44d", filled: true } : {});
  }
  drawing.scene(frame);
  const people = `${frame.people.length} ${frame.people.length === 1 ? "person" : "people"}`;
  const used = frame.in_use.length ? `, in use: ${frame.in_use.join(", ")}` : "";
  state.textContent = frame.online ? people + used : "offline";
  figure.classList.toggle("offline", !frame.online);
}

repeat(80, async () => {
  const shown = [...tiles].filter(([, tile]) => inView.has(tile.figure));
  if (!shown.length) return;
  try {
    const frames = await getJson("live", shown.map(([name]) => ["camera", name]));
    frames.forEach((frame, i) => draw(shown[i][1], frame));
  } catch {
    for (const [, tile] of shown) draw(tile, { online: false, in_use: [], people: [], objects: [] });
  }
});
