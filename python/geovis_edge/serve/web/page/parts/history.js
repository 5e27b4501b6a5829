// An event in words, for the lists and for its own view.

import { address } from "../address.js";
import { h } from "../dom.js";
import { duration, moment } from "../format.js";

export const length = (event) => duration(event.last_seen - event.start_time);

export const eventLink = (event, filters) =>
  h("a.whole", { href: address("event", { ...filters, id: event.id }) }, moment(event.start_time));

export function verdict({ mark, end_time }) {
  if (mark !== null)
    return h("span.badge", { class: mark ? "good" : "bad" }, mark ? "True" : "False");
  return end_time === null && h("span.badge.warning", {}, "Ongoing");
}
