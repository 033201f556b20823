// Loads the node descriptions, and joins the panels up.

import { AgentPanel } from "./agent.js";
import { getJson, postJson } from "./api.js";
import { bodyOf } from "./attachments.js";
import { codePanel } from "./code.js";
import { byId, download, fill } from "./dom.js";
import { ExecutionList } from "./executions.js";
import { RequestForm } from "./request.js";
import { showCall } from "./results.js";
import { errorView } from "./views.js";

const DEMO_MESSAGE = "/wait 2 To be, or not to be, that is the question";

function showTrouble(error) {
  fill(byId("trouble"), error && errorView(error));
  if (error) byId("trouble").scrollIntoView();
}

function firstValues() {
  const agentUrl = document.querySelector("meta[name=demo-url]").content;
  const streaming = { operation: "sendSubscribe", additionalOptions: { streamProcessing: "all" } };
  return { ...streaming, ...(agentUrl && { agentUrl, message: DEMO_MESSAGE }) };
}

function setUpCalls(nodes) {
  const element = byId("request");
  const form = new RequestForm(nodes, firstValues());
  const agent = new AgentPanel(form);
  const drawCode = codePanel(form);
  const redraw = () => {
    byId("send").textContent = form.scope.shown("includeFiles") ? "Send" : "Run";
    drawCode();
  };
  element.addEventListener("input", redraw);
  // Only a finished edit: a credential must not go to a URL that is half typed.
  element.addEventListener("change", () => agent.update());
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    oneAtATime(() => showCall(form));
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    if (event.ctrlKey || event.metaKey) element.requestSubmit();
    else if (event.target.matches("input")) agent.update(); // a plain Enter in a field must not send a message
    else return;
    event.preventDefault();
  });
  byId("background").addEventListener("click", () => oneAtATime(() => startExecution(form)));
  redraw();
  agent.update();
}

/** So that a double click does not send twice. The buttons are not `disabled`, which would drop the focus. */
async function oneAtATime(work) {
  const mark = (busy) => ["send", "background"].forEach((id) => byId(id).setAttribute("aria-disabled", String(busy)));
  if (byId("send").getAttribute("aria-disabled") === "true") return;
  mark(true);
  showTrouble(await work().catch((error) => error));
  mark(false);
}

async function startExecution(form) {
  const call = form.call();
  const { streamProcessing, ...options } = call.parameters.additionalOptions ?? {};
  if (streamProcessing === "all") call.parameters.additionalOptions = { ...options, streamProcessing: "final" }; // nobody watches
  await postJson("v1/executions", { node: call.node.name, ...(await bodyOf(call)) });
  location.hash = "#executions";
}

function setUpPages() {
  const executions = new ExecutionList();
  const show = () => {
    const page = location.hash === "#executions" ? "executions" : "call";
    for (const link of document.querySelectorAll("nav a")) {
      const isCurrent = link.hash === `#${page}`;
      link.setAttribute("aria-current", isCurrent ? "page" : "false");
      byId(`${link.hash.slice(1)}-page`).hidden = !isCurrent;
    }
    executions.watch();
  };
  addEventListener("hashchange", show);
  show();
}

async function downloadOpenApi() {
  download(JSON.stringify(await getJson("openapi.json"), null, 2), "openapi.json");
}

async function start() {
  setUpCalls(await getJson("v1/nodes"));
  setUpPages();
  byId("openapi").addEventListener("click", () => downloadOpenApi().catch(showTrouble));
}

start().catch(showTrouble);
