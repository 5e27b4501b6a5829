// How many events there were and how long they took, by local hour or day.

import { address, go } from "../address.js";
import { h } from "../dom.js";
import { dayOf, dayStart, duration, TIME_ZONE } from "../format.js";
import { chart } from "../parts/chart.js";
import { failure, loading, note, section, switcher, table } from "../parts/controls.js";
import { apiFilters, filterBar, filterFields, followChoices } from "../parts/filters.js";

const DURATIONS = { median: "Median", total: "Total", longest: "Longest" };
const number = (count) => count.toLocaleString();

export const tab = "counts";

/** With no days given: today by the hour, or the last week by the day. */
function withDefaults(query) {
  const per = query.per === "hour" ? "hour" : "day";
  const isDay = (text) => Number.isFinite(dayStart(text));
  const to = isDay(query.to) ? query.to : dayOf(Date.now() / 1000);
  const from = isDay(query.from) ? query.from : dayOf(dayStart(to, per === "hour" ? 0 : -6));
  return { ...query, per, from, to };
}

export function open(visit) {
  followChoices(visit);
  visit.measure = "median";
  visit.follow("counts", 10000, async () => {
    const query = withDefaults(visit.query);
    const filters = apiFilters(query);
    const ask = async (more) =>
      (await visit.get("counts", { ...filters, tz: TIME_ZONE, ...more })).counts;
    const [periods, groups, [whole]] = await Promise.all([
      ask({ per: query.per, by: "" }),
      ask({ per: "all" }),
      ask({ per: "all", by: "" }),
    ]);
    visit.counts = { periods, groups, whole, query, filters };
  });
}

export function render(visit) {
  const query = withDefaults(visit.query);
  const { list, day } = filterFields("counts", query);
  const choose = (per) => go("counts", { ...visit.query, per });
  return [
    h(
      "div.heading",
      {},
      h("h1", {}, "Counts"),
      switcher(query.per, { hour: "By hour", day: "By day" }, choose),
    ),
    filterBar(
      list("Camera", "camera"),
      list("Rule", "rule"),
      list("Target", "target"),
      day("From", "from", { required: true }),
      day("To", "to", { required: true }),
    ),
    visit.counts ? results(visit) : loading(visit.errors.counts),
  ];
}

function results(visit) {
  const { periods, groups, whole, query, filters } = visit.counts;
  if (!whole) return note("No event ended on these days.");
  // A day opens its hours, and an hour its events.
  const link = ({ start }) => {
    const [day, hour] = [start.slice(0, 10), start.slice(11, 13)];
    const within = { ...query, from: day, to: day };
    return query.per === "day"
      ? address("counts", { ...within, per: "hour" })
      : address("events", { ...within, per: null, from_time: `${hour}:00`, to_time: `${hour}:59` });
  };
  const axes = { ...filters, per: query.per, link };
  const { measure } = visit;
  const figure = (name, value) => h("div.card.figure", {}, h("strong", {}, value), name);
  return h(
    "div.stack",
    {},
    failure(visit.errors.counts),
    h(
      "div.figures",
      {},
      figure("Events", number(whole.count)),
      Object.entries(DURATIONS).map(([key, name]) =>
        figure(`${name} duration`, duration(whole[key])),
      ),
    ),
    h(
      "div.charts",
      {},
      section("Events", chart(periods, { ...axes, measure: "count", inWords: number })),
      section(
        ["Duration", switcher(measure, DURATIONS, (measure) => visit.set({ measure }))],
        chart(periods, { ...axes, measure, inWords: duration }),
      ),
    ),
    h("div.scroll", {}, totals(groups)),
    note(`Times are in ${TIME_ZONE}. An event counts once it has ended, at the time of its start.`),
  );
}

function totals(groups) {
  const columns = {
    Camera: (row) => row.camera,
    Rule: (row) => row.rule,
    Target: (row) => row.target,
    Events: (row) => number(row.count),
    ...Object.fromEntries(
      Object.entries(DURATIONS).map(([key, name]) => [name, (row) => duration(row[key])]),
    ),
  };
  const busiestFirst = groups.toSorted((a, b) => b.count - a.count);
  return table(columns, busiestFirst, "totals");
}
