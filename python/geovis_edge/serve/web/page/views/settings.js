// The form that adds, changes and removes a camera.

import { go } from "../address.js";
import { h } from "../dom.js";
import { cameraHeading, cameraNamed, reasons } from "../parts/cameras.js";
import {
  button,
  field,
  input,
  loading,
  note,
  saveNote,
  section,
  select,
  switcher,
} from "../parts/controls.js";
import { rulesForm } from "../parts/rules.js";
import { request } from "../request.js";
import { update } from "../state.js";

const KINDS = { url: "Network", webcam: "Webcam", topic: "MQTT topic" };
const TURNS = [
  ["0", "Upright"],
  ["90", "Turn 90° clockwise"],
  ["180", "Upside down"],
  ["270", "Turn 90° anticlockwise"],
];
const SAVE_SECONDS = 60; // A model may have to be loaded.

export const tab = "setup";

export const isUnsaved = ({ form, saved }) => JSON.stringify(form) !== JSON.stringify(saved);

export function open(visit) {
  visit.follow("setup", 2000, async () => {
    if (!visit.form) await load(visit);
  });
}

async function load(visit) {
  const { camera } = visit.query;
  const setup = await visit.get("setup", camera ? { camera } : {});
  const stored = camera ? setup.cameras[0] : { name: "", model: "lobby" };
  const layout = cameraNamed(camera) ? await visit.get("zones", { camera }) : {};
  visit.set({ setup, layout });
  show(visit, stored);
}

function show(visit, stored) {
  const { name, source, topic, model, rotate = 0, rules = [], model_rules = true } = stored;
  const isWebcam = Number.isInteger(source);
  const form = {
    kind: topic ? "topic" : isWebcam ? "webcam" : "url",
    url: isWebcam ? "" : (source ?? ""),
    webcam: isWebcam ? source : 0,
    topic: topic ?? "",
    user: "",
    password: "",
    ...{ name, model, rotate, rules, model_rules },
  };
  visit.set({ form, saved: form, version: stored.version });
}

function bodyOf({ kind, url, webcam, topic, user, password, name, rotate, ...rest }) {
  const sources = {
    url: { source: url.trim(), user, password },
    webcam: { source: Number(webcam) },
    topic: { topic: topic.trim() },
  };
  return { ...rest, ...sources[kind], name: name.trim(), rotate: Number(rotate) };
}

async function send(visit, method, body) {
  const { camera } = visit.query;
  const headers = camera && { "If-Match": visit.version };
  const options = { method, body, headers, seconds: SAVE_SECONDS };
  const answer = await request("camera", camera ? { camera } : {}, options);
  // The next view must already know of the change.
  await visit.attempt("overview", async () => update({ site: await visit.get("overview") }));
  return answer.body;
}

function save(visit) {
  visit.attempt("save", async () => {
    const { camera } = visit.query;
    const stored = await send(visit, camera ? "PUT" : "POST", bodyOf(visit.form));
    show(visit, stored);
    visit.wasSaved = true;
    if (stored.name !== camera && !visit.signal.aborted) {
      go(camera ? "settings" : "camera", { camera: stored.name }, { replace: true });
    }
  });
}

function remove(visit) {
  if (!confirm(`Remove the camera "${visit.query.camera}"? Its events and zones are kept.`)) return;
  visit.attempt("save", async () => {
    await send(visit, "DELETE");
    visit.saved = visit.form;
    if (!visit.signal.aborted) go("setup", {}, { replace: true });
  });
}

export function render(visit) {
  const { form, setup, errors, busy } = visit;
  const name = visit.query.camera;
  const heading = name
    ? cameraHeading("settings", name)
    : h("div.heading", {}, h("h1", {}, "Add a camera"));
  if (!form) return [heading, loading(errors.setup)];
  const change = (key) => (value) => visit.set({ form: { ...visit.form, [key]: value } });
  const onsubmit = (event) => {
    event.preventDefault();
    save(visit);
  };
  const basics = section(
    "Camera",
    field("Name", input(form.name, change("name"), { required: true, focused: !name })),
    switcher(form.kind, KINDS, change("kind")),
    h("div.stack", { key: form.kind }, sourceFields(visit, change)),
    h(
      "div.fields",
      {},
      field("Model", select(form.model, Object.keys(setup.models), change("model"))),
      field("Picture", select(form.rotate, TURNS, change("rotate"))),
    ),
    cameraNamed(name) && reasons(cameraNamed(name)),
  );
  const rules = rulesForm(form, setup.models[form.model], visit.layout, change);
  const fields = h("fieldset.halves", { disabled: busy.save }, basics, rules);
  return [heading, h("form.stack", { onsubmit }, fields, actions(visit))];
}

function sourceFields({ form, saved, setup }, change) {
  const text = (key, properties) =>
    input(form[key], change(key), { autocapitalize: "none", spellcheck: "false", ...properties });
  if (form.kind === "webcam") {
    return field("Number", text("webcam", { type: "number", min: 0, required: true }));
  }
  if (form.kind === "topic") {
    return [
      field("Topic", text("topic", { required: true, placeholder: "tracks/entrance" })),
      !setup.has_broker && note(`A topic needs a broker: add [mqtt] to ${setup.file}.`, "warning"),
    ];
  }
  return [
    field("Address", text("url", { required: true, placeholder: "rtsp://192.0.2.10/stream" })),
    h(
      "div.fields",
      {},
      field("User", text("user", { autocomplete: "off" })),
      field("Password", text("password", { type: "password", autocomplete: "new-password" })),
    ),
    saved.url.includes("***") &&
      note("*** is stored and never shown. If you change the address, type that part again."),
  ];
}

function actions(visit) {
  const { errors, busy, query } = visit;
  const reload = () => visit.attempt("save", () => load(visit));
  return h(
    "div.actions",
    {},
    h("button.primary", { disabled: busy.save }, query.camera ? "Save" : "Add camera"),
    errors.save?.status === 409 && button("Load the newer settings", reload),
    saveNote(visit),
    query.camera && button("Remove camera", () => remove(visit), { class: "danger" }),
  );
}
