// Protocol 1.0 on @a2a-js/sdk 1.x: JSON-RPC and HTTP+JSON.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import * as a2a from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { CARD, EXTENDED, executor } from "./behaviour.mjs";
import { BINDINGS, endpoints, serve } from "./hosting.mjs";

const writeMessage = (parts, ids) => ({ messageId: randomUUID(), role: "ROLE_AGENT", parts, ...ids });

const agent = executor({
  readTurn: ({ userMessage, context }) => ({
    parts: a2a.Message.toJSON(userMessage).parts,
    extensions: context.requestedExtensions,
    tenant: context.tenant,
  }),
  writeTask({ task, taskId, contextId, userMessage }) {
    const fresh = a2a.Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } });
    return AgentEvent.task(task ?? { ...fresh, history: [userMessage] });
  },
  writeEvent({ reply, chunk, append, last, state, text }, ids) {
    if (reply) return AgentEvent.message(a2a.Message.fromJSON(writeMessage(reply, { contextId: ids.contextId })));
    if (chunk) {
      const event = { ...ids, artifact: { artifactId: "answer", parts: chunk }, append, lastChunk: last };
      return AgentEvent.artifactUpdate(a2a.TaskArtifactUpdateEvent.fromJSON(event));
    }
    const status = {
      state: `TASK_STATE_${state.toUpperCase().replace("-", "_")}`,
      message: text && writeMessage([{ text }], ids),
      timestamp: new Date().toISOString(),
    };
    return AgentEvent.statusUpdate(a2a.TaskStatusUpdateEvent.fromJSON({ ...ids, status }));
  },
});

const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
const sign = a2a.generateAgentCardSignature(privateKey, { alg: "ES256", kid: "test", typ: "JOSE" });

function signedCard({ tenant, ...changes } = {}) {
  const supportedInterfaces = Object.entries(endpoints).map(([binding, url]) => ({
    url,
    protocolBinding: BINDINGS[binding],
    protocolVersion: "1.0",
    tenant,
  }));
  const capabilities = { ...CARD.capabilities, extendedAgentCard: true };
  return sign(a2a.AgentCard.fromJSON({ ...CARD, ...changes, supportedInterfaces, capabilities }));
}

const authorizationCode = { authorizationUrl: endpoints.jsonrpc, tokenUrl: endpoints.jsonrpc, scopes: { read: "Reads" } };
const secured = await signedCard({
  securitySchemes: {
    key: { apiKeySecurityScheme: { location: "header", name: "X-Agent-Key" } },
    oauth: { oauth2SecurityScheme: { flows: { authorizationCode } } },
  },
  securityRequirements: [{ schemes: { key: {} } }, { schemes: { oauth: { list: ["read"] } } }],
});
const card = await signedCard();
const defaults = [undefined, undefined, undefined]; // event buses, push store, push sender
const handler = new DefaultRequestHandler(card, new InMemoryTaskStore(), agent, ...defaults, () => signedCard(EXTENDED));
const keys = [{ ...publicKey.export({ format: "jwk" }), kid: "test" }];
serve(handler, { "": card, "/acme": await signedCard({ tenant: "acme" }), "/secured": secured }, { keys });
