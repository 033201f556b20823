// The results, newest first. An agent's question and the replies to it stay together on one card.

import { attachmentPicker } from "./attachments.js";
import { button, byId, fill, h } from "./dom.js";
import { Turn } from "./turn.js";

const QUESTIONS = ["input-required", "auth-required"];
const MOST_CARDS = 20;
const CONTENT = ["message", "data", "useCustomJson", "customJsonMessage", "includeFiles", "files"];

/** Runs the form's call on a new card. */
export async function showCall(form) {
  const call = form.call();
  const card = h("article.panel.result", { "aria-label": form.operation.name });
  byId("results").querySelector(".empty")?.remove();
  byId("results").prepend(card);
  byId("results").children[MOST_CARDS]?.remove();
  const error = await runTurn(card, call, form);
  form.markProblems(error?.code === "invalid_parameters" && Array.isArray(error.details) ? error.details : []);
}

async function runTurn(card, call, form) {
  const turn = new Turn(call);
  card.append(turn.element);
  if (card.children.length > 1) turn.element.focus({ preventScroll: true }); // the reply box, which had the focus, is gone
  turn.element.scrollIntoView({ block: "nearest" });
  const error = await turn.run();
  const isMessage = call.parameters.operation.startsWith("send");
  if (!error && isMessage && QUESTIONS.includes(turn.task.state)) ask(card, call, turn.task, form);
  else if (turn.task.taskId || turn.task.contextId) turn.element.append(footer(turn.task, isMessage && form));
  return error;
}

function ask(card, call, task, form) {
  const files = [];
  const input = h("input", { type: "text", "aria-label": "Your reply", placeholder: "Your reply", autocomplete: "off" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!input.value.trim() && !files.length) return input.focus();
    reply.remove();
    const kept = Object.entries(call.parameters).filter(([name]) => !CONTENT.includes(name));
    const parameters = {
      ...Object.fromEntries(kept),
      message: input.value,
      taskId: task.taskId,
      sessionId: task.contextId,
      includeFiles: files.length > 0,
    };
    const error = await runTurn(card, withSecretsOf(form.call(), { ...call, parameters, files }), form);
    if (error?.retryable || error?.code === "remote_auth") card.append(reply);
  };
  const reply = h("form.reply", { onsubmit, "aria-label": "Reply to the agent" },
    h("div.row", {}, input, h("button.primary", {}, "Reply")),
    attachmentPicker(files));
  card.append(reply);
  input.focus();
}

/** After `auth-required`, the user has put a credential or a key into the form. It goes only to the agent named there. */
function withSecretsOf(now, call) {
  const target = ({ parameters: { agentUrl, brokerUrl, additionalOptions } }) =>
    JSON.stringify([agentUrl, brokerUrl, additionalOptions?.endpointUrl]);
  if (target(now) !== target(call)) return call;
  const { apiKey, headers } = now.parameters.additionalOptions ?? {};
  const additionalOptions = { ...call.parameters.additionalOptions, apiKey, headers };
  return { ...call, credential: now.credential, parameters: { ...call.parameters, additionalOptions } };
}

function footer({ taskId, contextId }, form) {
  const id = (name, value) => value && h("span", {}, `${name} `, h("code", {}, value));
  const carryOn = () => form.enter({ taskId: "", sessionId: contextId, message: "" });
  return fill(h("footer"), id("task", taskId), id("context", contextId),
    form && contextId && button("Continue conversation", carryOn));
}
