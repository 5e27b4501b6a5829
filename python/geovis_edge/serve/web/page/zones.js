// The zone editor: boxes over the picture, the heat of hands and the live skeletons.

import { byId, element, setOptions } from "./dom.js";
import { Drawing } from "./drawing.js";
import { getJson, repeat, request } from "./request.js";

const GRIP = 10; // CSS pixels: how near a corner is grabbed, and the smallest side of a zone
const canvas = byId("editor");
const select = byId("zone-camera");
const note = byId("zone-note");

let cameras = new Map();
let edit = null; // { name, zones, hands, picture, frame, changed }
let drag = null;

export function setCameras(listed, namesChanged) {
  cameras = new Map(listed.map((camera) => [camera.name, camera]));
  if (namesChanged) setOptions(select, [...cameras.keys()]);
  if (!cameras.has(edit?.name)) edit = null;
}

async function open(name) {
  const { zones } = await getJson("zones", { camera: name });
  edit = { name, zones, hands: { heat: [], suggested: [] }, changed: false };
  note.textContent = "";
  listZones();
  look(edit);
}

async function look(opened) {
  const query = { camera: opened.name };
  try {
    const { heat, suggested } = (opened.hands = await getJson("hands", query));
    byId("hands-note").textContent = heat.length
      ? `The glow shows where reaching hands rested. Suggested zones (dashed): ${suggested.length}.`
      : "No hand has reached out and rested yet.";
    byId("add-suggested").disabled = !suggested.length;
  } catch (error) {
    byId("hands-note").textContent = error.message;
  }
  if (!cameras.get(opened.name).has_picture) return;
  try {
    opened.picture = await createImageBitmap(await (await request("picture", query)).blob());
  } catch (error) {
    note.textContent = `No picture: ${error.message}`;
  }
}

function markChanged() {
  edit.changed = true;
  note.textContent = "Not saved yet.";
}

function listZones() {
  const rows = edit.zones.map((zone) => {
    const name = element("input", { value: zone.name, ariaLabel: "Zone name" });
    name.oninput = () => {
      zone.name = name.value;
      markChanged();
    };
    const remove = element("button", {}, "Delete");
    remove.onclick = () => {
      edit.zones = edit.zones.filter((other) => other !== zone);
      markChanged();
      listZones();
    };
    return element("li", {}, name, remove);
  });
  byId("zone-list").replaceChildren(...rows);
}

function addZone(box) {
  let number = 1;
  while (edit.zones.some((zone) => zone.name === `zone${number}`)) number += 1;
  edit.zones.push({ name: `zone${number}`, box: [...box] });
  markChanged();
  listZones();
}

function draw() {
  const drawing = new Drawing(canvas, cameras.get(edit.name));
  if (edit.picture) drawing.picture(edit.picture);
  drawing.heat(edit.hands.heat);
  if (edit.frame) drawing.scene(edit.frame);
  for (const { box } of edit.hands.suggested) drawing.box(box, "", { colour: "#e8d44d", dashed: true });
  for (const { box, name } of edit.zones) drawing.box(box, name, { colour: "#4dd0c4" });
  if (drag?.box && !drag.zone) drawing.box(drag.box, "", { colour: "#4dd0c4", filled: true });
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function placeOf(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map((v) => clamp(v, 0, 1));
}

const apart = (a, b, axis) => Math.abs(a - b) * (axis ? canvas.clientHeight : canvas.clientWidth);

// A drag either spans a box from a fixed `corner`, or moves the box `from` by the way from `start`.
function grab([x, y]) {
  const zones = [...edit.zones].reverse();
  for (const zone of zones) {
    const column = [0, 2].find((i) => apart(zone.box[i], x, 0) < GRIP);
    const row = [1, 3].find((i) => apart(zone.box[i], y, 1) < GRIP);
    if (column !== undefined && row) return { zone, corner: [zone.box[2 - column], zone.box[4 - row]] };
  }
  const zone = zones.find(({ box }) => box[0] < x && x < box[2] && box[1] < y && y < box[3]);
  return zone ? { zone, start: [x, y], from: zone.box } : { corner: [x, y] };
}

function dragged([x, y], { corner, start, from }) {
  if (corner) {
    const [cx, cy] = corner;
    return [Math.min(x, cx), Math.min(y, cy), Math.max(x, cx), Math.max(y, cy)];
  }
  const shift = [x, y].map((at, i) => clamp(at - start[i], -from[i], 1 - from[i + 2]));
  return from.map((value, i) => value + shift[i % 2]);
}

canvas.onpointerdown = (event) => {
  if (!edit) return;
  canvas.setPointerCapture(event.pointerId);
  drag = grab(placeOf(event));
};

canvas.onpointermove = (event) => {
  if (!drag) return;
  const box = dragged(placeOf(event), drag).map((value) => Number(value.toFixed(4)));
  if (drag.corner && Math.min(apart(box[0], box[2], 0), apart(box[1], box[3], 1)) < GRIP) return;
  drag.box = box;
  if (drag.zone) {
    drag.zone.box = box;
    markChanged();
  }
  draw();
};

canvas.onlostpointercapture = () => {
  if (drag?.box && !drag.zone) addZone(drag.box);
  drag = null;
};

select.onchange = () => {
  if (!edit?.changed || confirm("Discard the changes to these zones?")) open(select.value);
  else select.value = edit.name;
};
window.addEventListener("beforeunload", (event) => edit?.changed && event.preventDefault());
byId("revert-zones").onclick = () => open(select.value);
byId("refresh-hands").onclick = () => look(edit);

byId("add-suggested").onclick = () => {
  const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
  const fresh = edit.hands.suggested.filter(({ box }) => !edit.zones.some((z) => overlap(z.box, box)));
  for (const { box } of fresh) addZone(box);
  if (!fresh.length) note.textContent = "Every suggestion already has a zone.";
};

byId("save-zones").onclick = async () => {
  const body = JSON.stringify({ zones: edit.zones });
  try {
    await request("zones", { camera: edit.name }, { method: "PUT", body });
    edit.changed = false;
    note.textContent = "Saved.";
  } catch (error) {
    note.textContent = `Not saved: ${error.message}`;
  }
};

repeat(100, async () => {
  if (byId("zones-tab").hidden || !cameras.size) return;
  if (!edit) await open(select.value);
  const shown = edit;
  [shown.frame] = await getJson("live", { camera: shown.name });
  draw();
});
