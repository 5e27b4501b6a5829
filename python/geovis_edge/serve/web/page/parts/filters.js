// The filters of the history and the counts. They live in the address.

import { go } from "../address.js";
import { h } from "../dom.js";
import { dayStart } from "../format.js";
import { state, update } from "../state.js";
import { cameraNames } from "./cameras.js";
import { field, input, select } from "./controls.js";

const EXACT = ["camera", "rule", "label", "target", "mark"];

export function followChoices(visit) {
  visit.follow("choices", 5000, async () => update({ choices: await visit.get("choices") }));
}

/** The address's filters as the API takes them. A day without a time is the whole day. */
export function apiFilters(query) {
  const { from, from_time, to, to_time } = query;
  const at = (day, time) => Date.parse(`${day}T${time}`) / 1000;
  const span = {
    after: from_time ? at(from, from_time) : dayStart(from),
    before: to_time ? at(to, to_time) + 60 : dayStart(to, 1),
  };
  const given = [...EXACT.map((key) => [key, query[key]]), ...Object.entries(span)];
  return Object.fromEntries(given.filter(([, value]) => value));
}

/** Makers of a view's filter fields. */
export function filterFields(view, query) {
  const change = (key) => (value) => go(view, { ...query, [key]: value }, { replace: true });
  return {
    list: (text, key, options = choicesOf(key)) =>
      field(text, select(query[key], [["", "All"], ...options], change(key))),
    // A date is empty while it is typed, and must not be given its default then.
    day: (text, key, { required } = {}) =>
      field(
        text,
        input(query[key], (day) => (day || !required) && change(key)(day), {
          type: "date",
          required,
        }),
      ),
    time: (text, key, day) =>
      query[day] && field(text, input(query[key], change(key), { type: "time" })),
  };
}

function choicesOf(key) {
  const present = key === "camera" ? cameraNames() : [];
  const all = new Set([...present, ...(state.choices[key] ?? [])]);
  return [...all].sort(new Intl.Collator(undefined, { numeric: true }).compare);
}

export const filterBar = (...fields) => h("div.filters", {}, ...fields);
