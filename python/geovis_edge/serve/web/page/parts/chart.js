// A bar chart over local time.

import { h } from "../dom.js";
import { dayOf, dayStart, percent, timeFormat } from "../format.js";

const HOUR = 3600;
const DAY = 24 * HOUR;
const MOST_TICKS = 7;
const hourName = timeFormat({ hour: "numeric" });
const dayName = timeFormat({ month: "short", day: "numeric" });
const periodName = {
  hour: timeFormat({ dateStyle: "medium", timeStyle: "short" }),
  day: timeFormat({ dateStyle: "full" }),
};

/** `rows` are as in /api/counts, `inWords` names a value of `measure`, and `link` gives a bar's. */
export function chart(rows, { after, before, per, measure, inWords, link }) {
  const across = (time) => (time - after) / (before - after);
  const top = roundedUp(Math.max(...rows.map((row) => row[measure])), measure !== "count");
  const bars = rows.map((row) => {
    const [left, right] = [across(row.start_time), across(row.end_time)];
    const title = `${periodName[per](row.start_time)}: ${inWords(row[measure])}`;
    const size = `width:${percent(right - left)};--height:${percent(row[measure] / top)}`;
    const style = `left:${percent(left)};${size}`;
    const isWide = right - left > 1 / 32;
    const value = isWide && measure === "count" && h("span", {}, inWords(row[measure]));
    return h("a.column", { href: link(row), title, "aria-label": title, style }, h("i", {}, value));
  });
  const levels = [top, top / 2, 0].map((level) => h("span", {}, inWords(level)));
  const names = ticks(after, before).map(([time, name]) =>
    h("span", { style: `left:${percent(across(time))}` }, name),
  );
  return h(
    "div.chart",
    {},
    h("div.levels", {}, levels),
    h("div.columns", {}, bars),
    h("div.ticks", {}, names),
  );
}

/** The least round number above `value` whose half is whole too, in minutes or hours if it fits. */
function roundedUp(value, isSeconds) {
  const unit = (isSeconds && [HOUR, 60].find((unit) => value > unit)) || 1;
  const power = 10 ** Math.floor(Math.log10(Math.max(value / unit, 1)));
  const steps = [2, 4, 6, 8, 10].map((step) => step * power * unit);
  return steps.find((step) => step >= value);
}

function ticks(after, before) {
  const days = Math.round((before - after) / DAY);
  if (days === 1) {
    const hours = [3, 6, 9, 12, 15, 18, 21].map((hour) => new Date(1000 * after).setHours(hour));
    return hours.map((time) => [time / 1000, hourName(time / 1000)]);
  }
  const step = Math.ceil(days / MOST_TICKS);
  return Array.from({ length: Math.ceil(days / step) }, (_, index) => {
    const noon = dayStart(dayOf(after), index * step) + DAY / 2;
    return [noon, dayName(noon)];
  });
}
