// What the views of cameras share: their state in words, their frames, and one camera's heading.

import { address, go } from "../address.js";
import { h } from "../dom.js";
import { moment, sentence } from "../format.js";
import { state } from "../state.js";
import { select } from "./controls.js";

const PAGES = { camera: "Live", zones: "Zones and areas", settings: "Settings" };

export const cameraNames = () => state.site.cameras.map((camera) => camera.name);

export const cameraNamed = (name) => state.site.cameras.find((camera) => camera.name === name);

/** `rank` puts the cameras that need attention first. */
export function condition(camera) {
  if (state.unreachable) return { word: "Unknown", reasons: [] };
  if (camera.alerts.length) {
    return { rank: 0, tone: "alarm", word: camera.alerts.join(", "), reasons: camera.hints };
  }
  if (camera.offline) {
    const { reason, since } = camera.offline;
    return { rank: 1, tone: "bad", word: "Offline", reasons: [reason, `Since ${moment(since)}`] };
  }
  if (!camera.online) return { rank: 2, word: "Connecting", reasons: camera.hints };
  if (camera.hints.length)
    return { rank: 3, tone: "warning", word: "Check", reasons: camera.hints };
  return { rank: 4, tone: "good", word: "Online", reasons: [] };
}

export function badge(camera) {
  const { word, tone } = condition(camera);
  return h("span.badge", { class: tone }, word);
}

export const reasons = (camera) =>
  h(
    "div.reasons",
    {},
    condition(camera).reasons.map((text) => h("p", {}, sentence(text))),
  );

/** Keeps the newest frame of each camera that `names()` gives. */
export function followFrames(visit, names) {
  visit.frames = new Map();
  visit.follow("frames", 80, async () => {
    const query = names().map((name) => ["camera", name]);
    const frames = query.length ? await visit.get("live", query) : [];
    visit.frames = new Map(frames.map((frame) => [frame.name, frame]));
  });
}

/** Without its people while the link is down, since they may have gone. */
export function frameOf(visit, name) {
  const frame = visit.frames.get(name);
  const isStale = state.unreachable || visit.errors.frames;
  return frame && isStale
    ? { ...frame, online: false, people: [], objects: [], in_use: [], holding: [], crowds: {} }
    : frame;
}

export function followPicture(visit, name, milliseconds) {
  visit.follow("picture", milliseconds, async () => {
    if (visit.frames.get(name)?.has_picture) await visit.loadPicture("picture", { camera: name });
  });
}

export function cameraHeading(page, name) {
  const camera = cameraNamed(name);
  const choose = (camera) => go(page, { camera });
  const links = Object.entries(PAGES).map(([other, text]) =>
    h("a", { href: address(other, { camera: name }), "aria-current": other === page }, text),
  );
  return h(
    "div.heading",
    {},
    select(name, cameraNames(), choose, { class: "title", "aria-label": "Camera" }),
    camera && badge(camera),
    h("nav.tabs", { "aria-label": "This camera" }, links),
  );
}
