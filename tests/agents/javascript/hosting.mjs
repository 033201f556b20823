// Serves a test agent on free loopback ports until its standard input closes.
import { once } from "node:events";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { runs } from "./behaviour.mjs";

const app = express();

async function listen() {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return server.address().port;
}

const [main, cardless] = [await listen(), await listen()];
const url = `http://127.0.0.1:${main}`;
export const endpoints = { jsonrpc: `${url}/`, rest: `${url}/rest` };
export const BINDINGS = { jsonrpc: "JSONRPC", rest: "HTTP+JSON" };

/** `cards` maps a path prefix to the card that is served under it. */
export function serve(requestHandler, cards, keys = null) {
  app.get("/runs", (request, response) => response.json(runs.get(request.query.text) ?? 0));
  app.get(/\/\.well-known\//, (request, response, next) =>
    request.socket.localPort === cardless ? response.sendStatus(404) : next(),
  );
  for (const [prefix, card] of Object.entries(cards)) {
    app.use(`${prefix}/.well-known/agent-card.json`, agentCardHandler({ agentCardProvider: async () => card }));
  }
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  app.use("/rest", restHandler(options));
  app.use("/", jsonRpcHandler(options));

  process.stdin.on("end", () => process.exit()).resume();
  console.log(JSON.stringify({ url, cardless_url: `http://127.0.0.1:${cardless}`, endpoints, keys }));
  console.log = console.info = console.error; // nobody reads standard output after that line
}
