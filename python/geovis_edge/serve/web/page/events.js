// The event history.

import { byId, element, setOptions } from "./dom.js";
import { getJson, repeat, request } from "./request.js";

const form = byId("filters");
const rows = byId("event-rows");
const note = byId("events-note");

let cursor = null;
let paged = false; // Refreshing would take the older pages away.
let newestAsked = 0;
let shownText = "";

export function setCameras(cameras, namesChanged) {
  if (!namesChanged) return;
  const labels = new Set(cameras.flatMap((camera) => camera.event_labels));
  setOptions(form.elements.camera, cameras.map((camera) => camera.name), "All");
  setOptions(form.elements.label, [...labels].sort(), "All");
}

function filters() {
  const query = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  for (const key of ["after", "before"]) if (query[key]) query[key] = Date.parse(query[key]) / 1000;
  return query;
}

function row(event) {
  const cells = [
    new Date(1000 * event.start_time).toLocaleString(),
    (event.last_seen - event.start_time).toFixed(1),
    event.camera,
    event.person,
    event.label,
    event.target ?? "",
    event.confidence?.toFixed(2) ?? "",
    event.end_reason ?? "ongoing",
  ];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, String(cell))));
}

async function load(older = false) {
  const asked = ++newestAsked;
  paged = older;
  try {
    const page = await getJson("events", older ? { ...filters(), cursor } : filters());
    if (asked !== newestAsked) return;
    // An unchanged table is left alone, and with it the user's selection.
    const text = JSON.stringify(page);
    if (text !== shownText) rows[older ? "append" : "replaceChildren"](...page.events.map(row));
    shownText = text;
    cursor = page.cursor;
    byId("older").hidden = cursor === null;
    note.textContent = rows.children.length ? "" : "No events.";
  } catch (error) {
    note.textContent = error.message;
  }
}

form.oninput = () => load();
form.onsubmit = (event) => event.preventDefault();
byId("older").onclick = () => load(true);
window.addEventListener("hashchange", () => location.hash === "#events" && load());

byId("download").onclick = async () => {
  try {
    const href = URL.createObjectURL(await (await request("events.csv", filters())).blob());
    element("a", { href, download: "events.csv" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    note.textContent = error.message;
  }
};

repeat(2000, async () => {
  if (location.hash === "#events" && !paged) await load();
});
