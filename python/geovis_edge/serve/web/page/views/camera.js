// One camera, large, with what holds there now and its newest events.

import { address, go } from "../address.js";
import { h } from "../dom.js";
import { people, ruleInWords } from "../format.js";
import {
  cameraHeading,
  cameraNamed,
  followFrames,
  followPicture,
  frameOf,
  reasons,
} from "../parts/cameras.js";
import { checkbox, failure, loading, note, section } from "../parts/controls.js";
import { eventLink, length } from "../parts/history.js";
import { scene } from "../parts/scene.js";

export const tab = "live";

export function open(visit) {
  const { camera = "", picture } = visit.query;
  followFrames(visit, () => [camera]);
  if (picture) followPicture(visit, camera, 150);
  visit.follow("events", 2000, async () => {
    visit.events = (await visit.get("events", { camera, limit: 5 })).events;
  });
}

export function render(visit) {
  const name = visit.query.camera;
  const [camera, frame] = [cameraNamed(name), frameOf(visit, name)];
  const heading = cameraHeading("camera", name);
  if (!camera || !frame) return [heading, loading(visit.errors.frames)];
  const showPicture = (on) => go("camera", { camera: name, picture: on && 1 }, { replace: true });
  const view = h(
    "div.stack",
    {},
    reasons(camera),
    scene(frame, { picture: visit.picture, class: !frame.online && "dimmed" }),
    frame.has_picture && checkbox("Show the picture", Boolean(visit.query.picture), showPicture),
    failure(visit.errors.picture),
  );
  const side = h("aside.stack", {}, places(frame), rules(frame), newest(visit));
  return [heading, h("div.split", {}, view, side)];
}

const line = (name, ...rest) => h("div.line", {}, h("span", {}, name), ...rest);

function places({ online, people: present, zones, areas, in_use, crowds }) {
  if (!online) return null;
  const used = h("span.badge.warning", {}, "In use");
  const free = h("span.badge", {}, "Free");
  return section(
    "Now",
    line("In view", people(present.length)),
    zones.map(({ name }) => line(name, in_use.includes(name) ? used : free)),
    areas.map(({ name }) => line(name, people(crowds[name] ?? 0))),
  );
}

function rules({ rules, holding }) {
  const lines = rules.map((rule) =>
    line(
      [rule.name, h("small", {}, ruleInWords(rule))],
      holding.includes(rule.name) && h("span.badge.warning", {}, "Now"),
    ),
  );
  return section("Rules", lines.length ? lines : note("None."));
}

function newest({ events, query: { camera }, errors }) {
  if (!events) return section("Newest events", loading(errors.events));
  const lines = events.map((event) => {
    const what = [event.rule, event.target].filter(Boolean).join(", ");
    return line([what, h("small", {}, eventLink(event, { camera }))], length(event));
  });
  const all = h("a", { href: address("events", { camera }) }, "All events of this camera");
  return section("Newest events", lines.length ? [...lines, all] : note("None yet."));
}
