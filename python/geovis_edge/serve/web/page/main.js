// Follows the address and the service, and draws the page whenever the state changes.

import { patch } from "./dom.js";
import { Failure, repeat, request } from "./request.js";
import { shell } from "./shell.js";
import { drawWith, state, update } from "./state.js";
import * as camera from "./views/camera.js";
import * as counts from "./views/counts.js";
import * as event from "./views/event.js";
import * as events from "./views/events.js";
import * as live from "./views/live.js";
import * as settings from "./views/settings.js";
import * as setup from "./views/setup.js";
import * as zones from "./views/zones.js";
import { Visit } from "./visit.js";

// A view has a `tab`, `open(visit)` and `render(visit)`, and perhaps `isUnsaved(visit)`.
const VIEWS = new Map(
  Object.entries({ live, camera, zones, events, event, counts, setup, settings }),
);
const SILENT_SECONDS = 4;

let session = new AbortController();

const isUnsaved = () => state.visit?.view.isUnsaved?.(state.visit);
const mayLeave = () => !isUnsaved() || confirm("Leave without saving your changes?");

function openAddress() {
  if (!state.site) return;
  const left = state.visit;
  if (!mayLeave()) {
    history.replaceState(null, "", left.address);
    update();
    return;
  }
  left?.end();
  const view = VIEWS.get(location.hash.slice(1).split("?")[0]) ?? live;
  const visit = new Visit(view, location.hash);
  if (view !== left?.view) scrollTo(0, 0);
  update({ visit });
  view.open(visit);
}

async function checkService(signal) {
  try {
    const { body } = await request("overview", {}, { signal, seconds: SILENT_SECONDS });
    if (signal.aborted) return;
    update({ site: body, unreachable: null });
    if (!state.visit) openAddress();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!signal.aborted) update({ unreachable: error.message });
  }
}

function forget() {
  session.abort();
  state.visit?.end();
  sessionStorage.removeItem("token");
  Object.assign(state, { site: null, unreachable: null, choices: {}, visit: null });
}

function signIn(token) {
  if (token) sessionStorage.setItem("token", token);
  update({ token, locked: false });
  session = new AbortController();
  const { signal } = session;
  repeat(signal, 1000, () => checkService(signal));
}

function signOut() {
  if (mayLeave()) update({ token: null, locked: true });
}

drawWith(() => {
  if (state.locked) forget();
  patch(document.body, shell({ signIn, signOut }));
});
addEventListener("hashchange", openAddress);
addEventListener("beforeunload", (leaving) => isUnsaved() && leaving.preventDefault());
signIn(state.token);
