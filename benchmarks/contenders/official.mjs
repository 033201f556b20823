// The official JavaScript client, made once and reused: `node official.mjs URL WORK SIZE`, as in __main__.py.
import { createHash, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { Role } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

const IN_FLIGHT = 16;
const [url, work, size] = process.argv.slice(2);
const client = await new ClientFactory().createFromUrl(url);

const request = ($case, value) => ({
  message: { messageId: randomUUID(), role: Role.ROLE_USER, parts: [{ content: { $case, value } }] },
});

async function ask(kind, value) {
  const task = await client.sendMessage(request(kind, value));
  return task.artifacts[0].parts[0].content.value;
}

async function stream(text) {
  const texts = [];
  for await (const { payload } of client.sendMessageStream(request("text", text))) {
    if (payload.$case === "artifactUpdate") texts.push(payload.value.artifact.parts[0].content.value);
  }
  return texts.join("");
}

async function inFlight(texts) {
  const results = [];
  const waiting = texts.entries();
  const worker = async () => {
    for (const [index, text] of waiting) results[index] = await ask("text", text);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker));
  return results;
}

function prepared(count) {
  if (work === "calls") {
    const texts = Array.from({ length: count }, (_, index) => `Hello, agent. This is call ${index}.`);
    return () => inFlight(texts);
  }
  if (work === "upload") {
    const data = Buffer.alloc(count, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
    return async () => [await ask("raw", data)];
  }
  return async () => [await stream(`${work.split(":")[0]} ${count}`)];
}

await prepared(Math.min(Number(size), 256))();
const run = prepared(Number(size));
console.log("ready");
for await (const _ of createInterface({ input: process.stdin })) {
  console.log(createHash("sha256").update((await run()).join("\n")).digest("hex"));
}
