// The service's routes. URLs are relative, so the console also works under a proxy's path.

import { byId } from "./dom.js";

/** Has the keys of the service's error object. */
export class Failure extends Error {
  constructor(error) {
    super(error.message);
    Object.assign(this, error);
  }
}

export const hasToken = () => sessionStorage.getItem("token") !== null;

const isRounded = (value, source) => /^-?\d+$/.test(source) && !Number.isSafeInteger(value);

/** An integer that a JavaScript number would round, such as a 64-bit id in an agent's data, keeps its digits. */
const parse = (text) =>
  JSON.parse(text, (_, value, context) => (isRounded(value, context?.source) ? JSON.rawJSON(context.source) : value));

export const getJson = async (path) => parse(await (await request(path)).text());

export const postJson = async (path, body, signal) => parse(await (await request(path, { body, signal })).text());

const executePath = (node) => `v1/nodes/${encodeURIComponent(node)}/execute`;

export const execute = async (node, body) => (await postJson(executePath(node), body)).items;

/** Gives each output item as soon as it is ready. */
export async function* executeLive(node, body, signal) {
  const response = await request(executePath(node), { body, signal, accept: "text/event-stream" });
  try {
    for await (const [event, data] of events(response)) {
      if (event === "item") yield data;
      else if (event === "error") throw new Failure(data.error);
      else if (event === "done") return;
    }
  } catch (error) {
    if (error instanceof Failure || signal.aborted) throw error;
  }
  throw new Failure({ message: "The connection to the service broke. The task may still be running." });
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let event;
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event:")) event = line.slice(6).trim();
      else if (line.startsWith("data:")) yield [event, parse(line.slice(5))];
    }
  }
}

async function request(path, options = {}) {
  const { body, signal, accept = "application/json" } = options;
  const token = sessionStorage.getItem("token");
  const headers = { Accept: accept, ...(token && { Authorization: `Bearer ${token}` }) };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  if (post) headers["Content-Type"] = "application/json";
  const response = await fetch(path, { ...post, headers, signal }).catch((error) => {
    throw signal?.aborted ? error : new Failure({ message: "The service does not answer. Check that it is running." });
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  const failure = new Failure(reply?.error ?? { message: `The service answered with HTTP ${response.status}.` });
  if (response.status !== 401) throw failure;
  await askForToken(token === null ? "" : failure.message);
  return request(path, options); // safe, since a refused request has started nothing
}

function askForToken(refusal) {
  const dialog = byId("sign-in");
  byId("token-refused").textContent = refusal;
  byId("token").value = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    const keep = () => {
      if (byId("token").validity.valid) sessionStorage.setItem("token", byId("token").value.trim());
      resolve();
    };
    dialog.addEventListener("close", keep, { once: true });
  });
}
