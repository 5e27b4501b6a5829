// All cameras, a page at a time, with those that need attention first.

import { address, go } from "../address.js";
import { h } from "../dom.js";
import { people } from "../format.js";
import { badge, condition, followFrames, frameOf, reasons } from "../parts/cameras.js";
import { button, input, note } from "../parts/controls.js";
import { scene } from "../parts/scene.js";
import { state } from "../state.js";

const PER_PAGE = 12;

export const tab = "live";

export function open(visit) {
  followFrames(visit, () => listed(visit.query).shown.map((camera) => camera.name));
}

function listed({ find = "", page }) {
  const found = state.site.cameras
    .filter((camera) => camera.name.toLowerCase().includes(find.trim().toLowerCase()))
    .sort((a, b) => condition(a).rank - condition(b).rank || 0);
  const pages = Math.ceil(found.length / PER_PAGE);
  const number = Math.max(1, Math.min(Number.parseInt(page, 10) || 1, pages));
  return { shown: found.slice((number - 1) * PER_PAGE, number * PER_PAGE), number, pages };
}

export function render(visit) {
  if (!state.site.cameras.length) return welcome();
  const { find } = visit.query;
  const { shown, number, pages } = listed(visit.query);
  const search = input(find, (find) => go("live", { find }, { replace: true }), {
    type: "search",
    placeholder: "Find a camera",
    "aria-label": "Find a camera",
  });
  const turn = (text, page) =>
    button(text, () => go("live", { find, page }), { disabled: page < 1 || page > pages });
  const pager = [turn("Previous", number - 1), `${number} of ${pages}`, turn("Next", number + 1)];
  return [
    h("div.heading", {}, h("h1", {}, "Cameras"), search, pages > 1 && h("div.row", {}, pager)),
    h(
      "div.tiles",
      { class: shown.length === 1 && "lone" },
      shown.map((camera) => tile(camera, frameOf(visit, camera.name))),
    ),
    !shown.length && note("No camera has such a name."),
  ];
}

function tile(camera, frame) {
  const used = frame?.in_use.length ? `, in use: ${frame.in_use.join(", ")}` : "";
  return h(
    "a.tile",
    {
      href: address("camera", { camera: camera.name }),
      class: condition(camera).tone,
      title: camera.hints.join(" ") || null,
    },
    h("div.view", {}, scene(frame, { class: !frame?.online && "dimmed" }), reasons(camera)),
    h(
      "div.caption",
      {},
      h("strong", {}, camera.name),
      h("span.activity", {}, frame?.online && people(frame.people.length) + used),
      badge(camera),
    ),
  );
}

function welcome() {
  return h(
    "div.card.stack.narrow",
    {},
    h("h1", {}, "No cameras yet"),
    note("Add a network camera, a webcam, or an MQTT topic that carries skeletons."),
    h("a.button.primary", { href: "#settings" }, "Add a camera"),
  );
}
