// What both JavaScript test agents do, free of any SDK. `tests/support/agents.py` lists the behaviours.
// Parts are plain objects in A2A 1.0's spelling. A step is {state, text?}, {chunk, append, last} or {reply}.
import { setTimeout as sleep } from "node:timers/promises";

export const runs = new Map();

const modes = ["text/plain", "application/json", "application/octet-stream"];
export const CARD = {
  name: "Test agent",
  description: "Acts out the behaviour that a message's first word names. Grüße!",
  version: "1.0.0",
  capabilities: {
    streaming: true,
    pushNotifications: true,
    extensions: [{ uri: "urn:test:one" }, { uri: "urn:test:two" }],
  },
  defaultInputModes: modes,
  defaultOutputModes: modes,
  skills: [{ id: "echo", name: "Echo", description: "Sends the message back.", tags: ["test"] }],
};
export const EXTENDED = { name: "Test agent, extended" };

const whole = (...chunk) => ({ chunk, append: false, last: true });

async function* echo({ parts }) {
  yield whole(...parts);
}

async function* forecast({ text }) {
  yield whole({ text: `Sunny in ${text}` });
}

const behaviours = {
  __proto__: null,
  async *inspect({ parts, extensions = [], tenant = "" }) {
    yield whole({ data: { parts, extensions: [...extensions].sort(), tenant } });
  },
  async *stream(_, count, pause) {
    for (let index = 0; index < count; index++) {
      await sleep(pause * 1000);
      yield { chunk: [{ text: `${index} ` }], append: index > 0, last: index === count - 1 };
    }
  },
  async *ask() {
    yield { state: "input-required", text: "Which city?" };
  },
  async *work(_, seconds) {
    await sleep(seconds * 1000);
    yield whole({ text: "done" });
  },
  async *hang() {
    await new Promise(() => {});
  },
  async *fail() {
    yield { state: "failed", text: "The agent gave up." };
  },
  async *file() {
    const raw = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("base64");
    yield whole({ raw, filename: "bytes.bin", mediaType: "application/octet-stream" });
  },
};

async function* act(turn) {
  const text = turn.parts.map((part) => part.text ?? "").join("");
  runs.set(text, (runs.get(text) ?? 0) + 1);
  const [word, ...rest] = text.trim().split(/\s+/);
  if (word === "message" && !turn.answersQuestion) return yield { reply: turn.parts };
  yield { state: "working" };
  const behaviour = turn.answersQuestion ? forecast : (behaviours[word] ?? echo);
  for await (const step of behaviour({ ...turn, text }, ...rest)) {
    yield step;
    if (step.state) return;
  }
  yield { state: "completed" };
}

/** An SDK's AgentExecutor, given how that SDK spells a turn, a new task and a step. */
export function executor({ readTurn, writeTask, writeEvent }) {
  const live = new Map();
  return {
    async execute(request, bus) {
      const ids = { taskId: request.taskId, contextId: request.contextId };
      live.set(ids.taskId, ids);
      for await (const step of act({ ...readTurn(request), answersQuestion: Boolean(request.task) })) {
        if (!live.has(ids.taskId)) return;
        if (step.state === "working") bus.publish(writeTask(request));
        bus.publish(writeEvent(step, ids));
      }
      bus.finished();
    },
    async cancelTask(taskId, bus) {
      bus.publish(writeEvent({ state: "canceled" }, live.get(taskId)));
      live.delete(taskId);
      bus.finished();
    },
  };
}
