// The history of events.

import { h } from "../dom.js";
import { TIME_ZONE } from "../format.js";
import { button, failure, loading, note, table } from "../parts/controls.js";
import { apiFilters, filterBar, filterFields, followChoices } from "../parts/filters.js";
import { eventLink, length, verdict } from "../parts/history.js";

const MARKS = [
  ["true", "True"],
  ["false", "False"],
  ["none", "Not marked"],
];
const DOWNLOAD_SECONDS = 600;

export const tab = "events";

export function open(visit) {
  followChoices(visit);
  visit.follow("newest", 2000, async () => {
    const { events, cursor } = await visit.get("events", apiFilters(visit.query));
    const joint = cursor && visit.events?.findIndex(({ id }) => id === events.at(-1).id);
    // The older rows stay if the newest page reaches them.
    if (Number.isInteger(joint) && joint >= 0) {
      visit.events = [...events, ...visit.events.slice(joint + 1)];
    } else {
      visit.set({ events, cursor });
    }
  });
}

function loadOlder(visit) {
  visit.attempt("older", async () => {
    const asked = visit.cursor;
    const { events, cursor } = await visit.get("events", {
      ...apiFilters(visit.query),
      cursor: asked,
    });
    if (visit.cursor === asked) visit.set({ events: [...visit.events, ...events], cursor });
  });
}

function download(visit, text, file, options) {
  const save = async () => {
    const query = { ...apiFilters(visit.query), ...options };
    const href = URL.createObjectURL(await visit.get(file, query, { seconds: DOWNLOAD_SECONDS }));
    Object.assign(document.createElement("a"), { href, download: file }).click();
    URL.revokeObjectURL(href);
  };
  return button(text, () => visit.attempt("download", save), { disabled: visit.busy.download });
}

export function render(visit) {
  const { list, day, time } = filterFields("events", visit.query);
  // Where the comma is the decimal mark, spreadsheets expect semicolons.
  const delimiter = (1.5).toLocaleString().includes(",") ? ";" : ",";
  return [
    h(
      "div.heading",
      {},
      h("h1", {}, "Events"),
      h(
        "div.row",
        {},
        download(visit, "Download CSV", "events.csv", { tz: TIME_ZONE, delimiter }),
        download(visit, "Export for training", "dataset.zip"),
      ),
    ),
    failure(visit.errors.download),
    filterBar(
      list("Camera", "camera"),
      list("Rule", "rule"),
      list("Target", "target"),
      list("Mark", "mark", MARKS),
      day("From", "from"),
      time("Earliest time", "from_time", "from"),
      day("To", "to"),
      time("Latest time", "to_time", "to"),
      Object.keys(visit.query).length > 0 && h("a.button", { href: "#events" }, "Clear"),
    ),
    visit.events ? rows(visit) : loading(visit.errors.newest),
  ];
}

function rows(visit) {
  const { events, cursor, query, errors, busy } = visit;
  const columns = {
    Start: (event) => eventLink(event, query),
    Camera: (event) => event.camera,
    Rule: (event) => event.rule,
    Target: (event) => event.target,
    Duration: length,
    State: verdict,
  };
  return h(
    "div.stack",
    {},
    failure(errors.newest),
    events.length ? table(columns, events, "events") : note("No events."),
    failure(errors.older),
    cursor !== null && button("Older events", () => loadOlder(visit), { disabled: busy.older }),
  );
}
