// The tabs, the sign-in form and the service's status.

import { byId, element } from "./dom.js";
import * as events from "./events.js";
import * as live from "./live.js";
import { getJson, repeat } from "./request.js";
import * as zones from "./zones.js";

const login = byId("login");
let names = "";

function showTab() {
  const links = [...document.querySelectorAll("nav a")];
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = String(link === chosen);
    byId(`${link.hash.slice(1)}-tab`).hidden = link !== chosen;
  }
}

function showProblems(texts) {
  const list = byId("problems");
  if (list.textContent === texts.join("")) return;
  list.replaceChildren(...texts.map((text) => element("li", {}, text)));
}

async function refresh() {
  let needsToken = false;
  try {
    const { cameras, problems } = await getJson("status");
    const listed = JSON.stringify(cameras.map((camera) => camera.name));
    for (const tab of [live, zones, events]) tab.setCameras(cameras, listed !== names);
    names = listed;
    const online = cameras.filter((camera) => camera.online).length;
    byId("summary").textContent = `Cameras online: ${online} of ${cameras.length}`;
    showProblems(Object.entries(problems).map(([subject, text]) => `${subject}: ${text}`));
  } catch (error) {
    needsToken = error.status === 401;
    const refusal = sessionStorage.getItem("token") ? ["The token is wrong."] : [];
    byId("summary").textContent = "";
    showProblems(needsToken ? refusal : ["The service does not answer."]);
  }
  login.hidden = !needsToken;
  document.querySelector("main").hidden = needsToken;
}

login.onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", login.elements.token.value);
  refresh();
};
window.addEventListener("hashchange", showTab);
showTab();
repeat(2000, refresh);
