// The editor of one camera's zones and areas.

import { go } from "../address.js";
import { h } from "../dom.js";
import { Draft } from "../editor/draft.js";
import { handles } from "../editor/handles.js";
import { layoutOf, merged, overlap } from "../editor/shapes.js";
import {
  cameraHeading,
  cameraNames,
  followFrames,
  followPicture,
  frameOf,
} from "../parts/cameras.js";
import {
  button,
  failure,
  input,
  loading,
  note,
  saveNote,
  section,
  switcher,
} from "../parts/controls.js";
import { bounds, placedAt, scene } from "../parts/scene.js";
import { request } from "../request.js";

const KINDS = {
  zone: {
    title: "Zones",
    advice: "A zone is a surface that hands touch, such as a keypad. It is not the floor.",
    add: "Add a zone",
    box: [0.44, 0.35, 0.56, 0.55],
  },
  area: {
    title: "Areas",
    advice: "An area is a patch of floor that feet stand in, such as a queue.",
    add: "Add an area",
    box: [0.35, 0.6, 0.65, 0.9],
  },
};

export const tab = "setup";

export const isUnsaved = ({ draft }) => draft?.isChanged;

export function open(visit) {
  const [first] = cameraNames();
  const { camera } = visit.query;
  if (!camera) {
    go(first ? "zones" : "live", { camera: first }, { replace: true });
    return;
  }
  visit.set({ kind: "zone", hands: { heat: [], suggested: [] } });
  addEventListener("keydown", (event) => shortcut(event, visit.draft), { signal: visit.signal });
  followFrames(visit, () => [camera]);
  followPicture(visit, camera, 500);
  visit.follow("hands", 30000, async () => {
    visit.hands = await visit.get("hands", { camera }, { seconds: 60 });
  });
  visit.follow("layout", 2000, async () => {
    const known = visit.draft?.version;
    const newest = await fetchDraft(visit);
    const isOvertaken = visit.busy.save || visit.draft?.version !== known;
    if (!isOvertaken && !isUnsaved(visit) && newest.version !== known) visit.draft = newest;
  });
}

async function fetchDraft({ query: { camera }, signal }) {
  const { body, headers } = await request("zones", { camera }, { signal });
  return new Draft(body, headers.get("ETag"));
}

function save(visit) {
  const { draft, query } = visit;
  visit.attempt("save", async () => {
    const { shapes, version } = draft;
    const options = { method: "PUT", body: layoutOf(shapes), headers: { "If-Match": version } };
    const { headers } = await request("zones", { camera: query.camera }, options);
    // What was drawn meanwhile stays, and stays unsaved.
    Object.assign(draft, { base: shapes, version: headers.get("ETag") });
    visit.wasSaved = true;
  });
}

function takeTheirs(visit, { keepOurs }) {
  visit.attempt("save", async () => {
    const theirs = await fetchDraft(visit);
    if (keepOurs) theirs.change(merged(visit.draft.base, visit.draft.shapes, theirs.shapes));
    visit.set({ draft: theirs, wasSaved: false });
  });
}

export function render(visit) {
  const { draft, hands, errors, picture, kind } = visit;
  const name = visit.query.camera;
  const heading = cameraHeading("zones", name);
  if (!draft) return [heading, loading(errors.layout)];
  const frame = frameOf(visit, name);
  const zones = draft.shapes.filter((shape) => shape.kind === "zone");
  const suggested = hands.suggested.filter(
    ({ box }) => !zones.some(({ points }) => overlap(bounds(points), box)),
  );
  const glow = hands.heat.map(([x, y, heat]) =>
    h("i", { style: `${placedAt([x, y])};opacity:${Math.sqrt(heat)}` }),
  );
  const over = [h("div.heat", {}, glow), handles(draft, kind, suggested)];
  const stage = h(
    "div.stack",
    {},
    toolbar(visit),
    scene(frame && { ...frame, zones: [], areas: [] }, { picture, over }),
    failure(errors.picture),
    note(
      "Drag to draw or move. With the keyboard: Tab, the arrows (faster with Shift) and Delete.",
    ),
  );
  const lists = Object.keys(KINDS).map((kind) => list(draft, kind));
  const side = h("aside.stack", {}, lists, suggestions(visit, suggested));
  return [heading, h("div.split", {}, stage, side), actions(visit)];
}

function shortcut(event, draft) {
  if (!draft || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  if (event.shiftKey) draft.redo();
  else draft.undo();
}

function toolbar(visit) {
  const { draft } = visit;
  return h(
    "div.row",
    {},
    switcher(visit.kind, { zone: "Draw zones", area: "Draw areas" }, (kind) => visit.set({ kind })),
    button("Undo", () => draft.undo(), { disabled: !draft.past.length }),
    button("Redo", () => draft.redo(), { disabled: !draft.future.length }),
    button("Remove corner", () => draft.removeCorner(), { disabled: !draft.canRemoveCorner }),
  );
}

function list(draft, kind) {
  const { title, advice, add, box } = KINDS[kind];
  const rows = draft.shapes.map((shape, index) => {
    if (shape.kind !== kind) return null;
    const rename = (name) => draft.replace(index, { ...shape, name }, `name ${index}`);
    return h(
      "div.line",
      { class: index === draft.chosen && "chosen" },
      input(shape.name, rename, { "aria-label": `Name of the ${kind}` }),
      button("Delete", () => draft.remove(index), { "aria-label": `Delete ${shape.name}` }),
    );
  });
  const adder = button(add, () => draft.add(kind, box));
  return section([title, adder], note(advice), rows);
}

function suggestions({ draft, hands, errors }, suggested) {
  const rows = suggested.map(({ box }, index) => {
    const name = `Suggestion ${index + 1}`;
    const take = button("Take", () => draft.add("zone", box), { "aria-label": `Take ${name}` });
    return h("div.line", {}, h("span", {}, name), take);
  });
  const advice = hands.heat.length
    ? "The glow shows where reaching hands have rested."
    : "Zones are suggested here once people have reached for something.";
  return section("Suggested zones", note(advice), failure(errors.hands), rows);
}

function actions(visit) {
  const { draft, errors, busy } = visit;
  const choices =
    errors.save?.status === 409
      ? [
          button("Keep both", () => takeTheirs(visit, { keepOurs: true })),
          button("Discard mine", () => takeTheirs(visit, { keepOurs: false })),
        ]
      : [button("Revert", () => draft.change(draft.base), { disabled: !draft.isChanged })];
  const disabled = busy.save || !draft.isChanged;
  const saver = button("Save", () => save(visit), { class: "primary", disabled });
  return h("div.actions", {}, saver, choices, saveNote(visit));
}
