// Protocol 0.3 on @a2a-js/sdk 0.3: JSON-RPC and HTTP+JSON.
import { randomUUID } from "node:crypto";
import { DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { CARD, EXTENDED, executor } from "./behaviour.mjs";
import { BINDINGS, endpoints, serve } from "./hosting.mjs";

function readPart({ text, data, file }) {
  if (!file) return data ? { data } : { text };
  const part = { raw: file.bytes, url: file.uri, filename: file.name, mediaType: file.mimeType };
  return Object.fromEntries(Object.entries(part).filter(([, value]) => value));
}

function writePart({ text, data, raw, url, filename, mediaType }) {
  if (text !== undefined) return { kind: "text", text };
  if (data) return { kind: "data", data };
  return { kind: "file", file: { ...(url ? { uri: url } : { bytes: raw }), name: filename, mimeType: mediaType } };
}

function writeMessage(parts, ids) {
  return { kind: "message", messageId: randomUUID(), role: "agent", parts: parts.map(writePart), ...ids };
}

const agent = executor({
  readTurn: ({ userMessage, context }) => ({
    parts: userMessage.parts.map(readPart),
    extensions: context?.requestedExtensions,
  }),
  writeTask: ({ task, taskId, contextId, userMessage }) =>
    task ?? { kind: "task", id: taskId, contextId, status: { state: "submitted" }, history: [userMessage] },
  writeEvent({ reply, chunk, append, last, state, text }, ids) {
    if (reply) return writeMessage(reply, { contextId: ids.contextId });
    if (chunk) {
      const artifact = { artifactId: "answer", parts: chunk.map(writePart) };
      return { kind: "artifact-update", ...ids, artifact, append, lastChunk: last };
    }
    const status = { state, message: text && writeMessage([{ text }], ids), timestamp: new Date().toISOString() };
    return { kind: "status-update", ...ids, status, final: state !== "working" };
  },
});

const card = {
  ...CARD,
  protocolVersion: "0.3.0",
  url: endpoints.jsonrpc,
  preferredTransport: "JSONRPC",
  additionalInterfaces: Object.entries(endpoints).map(([binding, url]) => ({ url, transport: BINDINGS[binding] })),
  supportsAuthenticatedExtendedCard: true,
};
const defaults = [undefined, undefined, undefined]; // event buses, push store, push sender
const extended = async () => ({ ...card, ...EXTENDED });
serve(new DefaultRequestHandler(card, new InMemoryTaskStore(), agent, ...defaults, extended), { "": card });
