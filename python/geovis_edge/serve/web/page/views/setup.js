// The list of cameras, for whoever installs them.

import { address } from "../address.js";
import { h } from "../dom.js";
import { badge, cameraNamed, reasons } from "../parts/cameras.js";
import { failure, loading, note, table } from "../parts/controls.js";

export const tab = "setup";

export function open(visit) {
  visit.follow("setup", 5000, async () => {
    visit.setup = await visit.get("setup");
  });
}

export function render({ setup, errors }) {
  const add = h("a.button.primary", { href: "#settings" }, "Add a camera");
  const heading = h("div.heading", {}, h("h1", {}, "Set-up"), add);
  if (!setup) return [heading, loading(errors.setup)];
  const columns = {
    Camera: ({ name }) => h("a.whole", { href: address("settings", { camera: name }) }, name),
    Source: ({ source, topic }) =>
      topic ? `Topic ${topic}` : Number.isInteger(source) ? `Webcam ${source}` : source,
    Model: ({ model }) => model,
    State: ({ name }) => {
      const camera = cameraNamed(name);
      return camera ? [badge(camera), reasons(camera)] : h("span.badge", {}, "Not started");
    },
  };
  return [
    heading,
    failure(errors.setup),
    setup.cameras.length ? table(columns, setup.cameras, "cameras") : note("No cameras yet."),
    note(`Changes take effect at once, and are kept in ${setup.file}.`),
  ];
}
