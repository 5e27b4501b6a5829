// What stands around every view: the tabs, the problems, and the request for a token.

import { h } from "./dom.js";
import { counted, sentence } from "./format.js";
import { field, note } from "./parts/controls.js";
import { state } from "./state.js";

const TABS = { live: "Live", events: "Events", counts: "Counts", setup: "Set-up" };

export function shell({ signIn, signOut }) {
  const { site, visit, locked, token } = state;
  const tabs = Object.entries(TABS).map(([name, text]) =>
    h("a", { href: `#${name}`, "aria-current": name === visit?.view.tab }, text),
  );
  const bar = h(
    "div.bar",
    {},
    h("a.brand", { href: "#live" }, h("img", { src: "icon.svg", alt: "" }), "GeoVis"),
    site?.simulated && h("span.badge.warning", {}, "Simulated"),
    !locked && h("nav.tabs", { "aria-label": "Views" }, tabs),
    // An alert takes no room of its own, or the page would jump under a drag.
    h("span.summary", { role: "status" }, site && !state.unreachable && summary(site.cameras)),
    site && token && h("button", { onclick: signOut }, "Sign out"),
  );
  return [
    h("header", {}, bar, h("div.problems", { role: "alert" }, problems())),
    h("main", { key: visit?.view }, locked ? signInForm(signIn) : visit?.view.render(visit)),
  ];
}

function summary(cameras) {
  const alerts = cameras.flatMap(({ name, alerts }) => alerts.map((rule) => `${rule} at ${name}`));
  if (alerts.length) return h("a.alerts", { href: "#live" }, sentence(alerts.join("; ")));
  const online = cameras.filter((camera) => camera.online).length;
  const tone = online < cameras.length && "bad";
  return cameras.length > 0 && h("span", { class: tone }, `${online} of ${cameras.length} online`);
}

function problems() {
  if (state.unreachable) return h("p", {}, `${state.unreachable} Trying again…`);
  const lines = Object.entries(state.site?.problems ?? {}).map(([subject, text]) =>
    h("p", {}, sentence(`${subject}: ${text}`)),
  );
  if (lines.length < 3) return lines;
  return h("details", {}, h("summary", {}, counted(lines.length, "problem")), lines);
}

function signInForm(signIn) {
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(new FormData(event.target).get("token").trim());
  };
  const input = h("input", {
    name: "token",
    type: "password",
    autocomplete: "current-password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    focused: true,
  });
  return h(
    "form.card.stack.narrow",
    { onsubmit },
    h("h1", {}, "Sign in"),
    field("Token", input),
    state.token && note("The token is wrong.", "bad"),
    h("button.primary", {}, "Sign in"),
  );
}
