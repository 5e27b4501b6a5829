// Small pieces that the views share.

import { h } from "../dom.js";
import { state } from "../state.js";

export const field = (text, ...controls) => h("label.field", {}, h("span", {}, text), controls);

export const button = (text, onclick, properties = {}) =>
  h("button", { type: "button", onclick, ...properties }, text);

export const input = (value, change, properties = {}) =>
  h("input", { ...properties, value, oninput: (event) => change(event.target.value) });

export function checkbox(text, checked, change) {
  const onchange = (event) => change(event.target.checked);
  return h("label.check", {}, h("input", { type: "checkbox", checked, onchange }), text);
}

/** Options are texts or [value, text]. A value that is not among them is added, so that it shows. */
export function select(value, options, change, properties = {}) {
  const chosen = String(value ?? "");
  const texts = new Map(options.map((one) => (Array.isArray(one) ? one : [String(one), one])));
  if (!texts.has(chosen)) texts.set(chosen, chosen);
  return h(
    "select",
    { ...properties, value: chosen, onchange: (event) => change(event.target.value) },
    [...texts].map(([value, text]) => h("option", { value }, text)),
  );
}

/** Buttons of which one is pressed. */
export const switcher = (value, texts, change) =>
  h(
    "div.switcher",
    {},
    Object.entries(texts).map(([option, text]) =>
      button(text, () => change(option), { "aria-pressed": option === value }),
    ),
  );

export const note = (text, tone) => h("p.note", { role: "status", class: tone }, text);

/** Why some loading failed, unless the banner already says that the service is away. */
export const failure = (error) =>
  error && (error.status || !state.unreachable) ? note(error.message, "bad") : null;

export const loading = (error) => (error ? failure(error) : note("Loading…"));

/** How the work that is named "save" stands. */
export function saveNote(visit) {
  if (visit.busy.save) return note("Saving…");
  const error = visit.errors.save;
  if (error) return note(`${error.status ? "Not" : "Perhaps not"} saved. ${error.message}`, "bad");
  if (visit.view.isUnsaved(visit)) return note("Not saved yet.", "warning");
  return note(visit.wasSaved && "Saved.", "good");
}

export const section = (title, ...children) =>
  h("section.card.stack", {}, h("h2", {}, title), ...children);

/** `columns` maps each heading to a function from a row to its cell. */
export function table(columns, rows, kind) {
  const cells = Object.values(columns);
  const headings = Object.keys(columns).map((heading) => h("th", {}, heading));
  const lines = rows.map((row) =>
    h("tr", { key: row.id }, ...cells.map((cell) => h("td", {}, cell(row)))),
  );
  return h("table", { class: kind }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, lines));
}
