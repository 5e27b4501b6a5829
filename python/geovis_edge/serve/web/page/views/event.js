// One event: its replay, its facts, and the user's mark.

import { address } from "../address.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { button, failure, input, loading, note, section, switcher } from "../parts/controls.js";
import { apiFilters } from "../parts/filters.js";
import { length, verdict } from "../parts/history.js";
import { scene } from "../parts/scene.js";
import { request } from "../request.js";

const LONGEST_STEP = 1; // Seconds. A long event's replay has no middle.
const AFTERMATH = 10; // Seconds after the end in which a replay may still grow.
const ENDINGS = {
  finished: "It was over",
  offline: "The camera went offline",
  reset: "The camera's set-up or clock changed",
  stopped: "The service was stopped",
  interrupted: "The service was cut off",
};

export const tab = "events";

export function open(visit) {
  const { id = "" } = visit.query;
  visit.set({ index: 0, playing: !matchMedia("(prefers-reduced-motion)").matches });
  let isFinal = false;
  visit.follow("event", 2000, async () => {
    if (isFinal) return;
    const event = await visit.get("event", { id });
    // An answer that was on its way must not take back a mark.
    visit.event = { ...event, mark: visit.event ? visit.event.mark : event.mark };
    await Promise.all([loadEvidence(visit), findOlder(visit)]);
    const isSettled = event.end_time !== null && Date.now() / 1000 > event.end_time + AFTERMATH;
    isFinal = isSettled && (!visit.errors.replay || visit.errors.replay.status === 404);
  });
  play(visit);
}

function loadEvidence(visit) {
  const { id, has_picture } = visit.event;
  return visit.attempt("replay", async () => {
    if (has_picture && !visit.picture) await visit.loadPicture("snapshot", { id });
    visit.replay = await visit.get("replay", { id });
  });
}

async function findOlder(visit) {
  const query = { ...apiFilters(visit.query), before: visit.event.start_time, limit: 1 };
  [visit.older] = (await visit.get("events", query)).events;
}

async function play(visit) {
  while (!visit.signal.aborted) {
    const frames = visit.replay?.frames ?? [];
    const step = frames[visit.index + 1]?.time - frames[visit.index]?.time;
    const seconds = frames.length ? Math.min(step || LONGEST_STEP, LONGEST_STEP) : 0.1;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    if (visit.playing && frames.length) visit.set({ index: (visit.index + 1) % frames.length });
  }
}

function mark(visit, mark) {
  visit.attempt("mark", async () => {
    visit.event = (await request("event", { id: visit.event.id, mark }, { method: "PUT" })).body;
  });
}

export function render(visit) {
  const { event, older, errors, query } = visit;
  const heading = h(
    "div.heading",
    {},
    h("h1", {}, event ? `${event.rule} at ${event.camera}` : "Event"),
    h("a.button", { href: address("events", { ...query, id: null }) }, "All events"),
    older && h("a.button", { href: address("event", { ...query, id: older.id }) }, "Older"),
  );
  if (!event) return [heading, loading(errors.event)];
  const marks = { true: "True", false: "False", none: "Not marked" };
  const side = h(
    "aside.stack",
    {},
    section(
      "Did it happen?",
      switcher(String(event.mark ?? "none"), marks, (value) => mark(visit, value)),
      errors.mark && note(`Not marked. ${errors.mark.message}`, "bad"),
      note("An event that is marked false is left out of the counts."),
    ),
    section("Details", facts(event)),
    visit.picture && section("Snapshot", h("img", { src: visit.picture, alt: "The event" })),
  );
  const isGone = errors.replay?.status === 404;
  const instead = isGone
    ? section("No replay", note(errors.replay.message))
    : loading(errors.replay);
  const replay = visit.replay?.frames.length ? player(visit) : instead;
  return [heading, failure(errors.event), h("div.split", {}, h("div", {}, replay), side)];
}

function facts(event) {
  const all = {
    Start: moment(event.start_time),
    Duration: length(event),
    Camera: h("a", { href: address("camera", { camera: event.camera }) }, event.camera),
    Label: event.label,
    Target: event.target,
    "Track ids": event.person_ids.join(", "),
    Confidence: event.confidence && `${Math.round(100 * event.confidence)}%`,
    End: ENDINGS[event.end_reason] ?? verdict({ ...event, mark: null }),
  };
  return Object.entries(all)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => h("div.line", {}, h("span.faint", {}, name), h("span", {}, value)));
}

function player(visit) {
  const { replay, playing, event } = visit;
  const { time, people, objects } = replay.frames[visit.index] ?? replay.frames[0];
  const now = replay.segments.filter(
    ({ entity, start, end }) => entity === "person" && start <= time && time < end,
  );
  const labelled = people.map((person) => ({
    ...person,
    guess: now.find(({ id }) => String(id) === String(person.id)),
  }));
  const in_use = now.map(({ target }) => target);
  const seek = (index) => visit.set({ index: Number(index), playing: false });
  const range = { type: "range", max: replay.frames.length - 1, "aria-label": "Time" };
  const isDuring = time >= 0 && time <= event.last_seen - event.start_time;
  return h(
    "div.stack",
    {},
    scene({ ...replay, people: labelled, objects, in_use }),
    h(
      "div.player",
      {},
      button(playing ? "Pause" : "Play", () => visit.set({ playing: !playing })),
      input(visit.index, seek, range),
      h("span.badge", { class: isDuring && "warning" }, `${time.toFixed(1)} s`),
    ),
  );
}
