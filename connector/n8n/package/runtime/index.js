// The classes that n8n loads, and the loop over a node's items.
"use strict";

const { callFor, isTool } = require("./calls");
const { Failure } = require("./failure");

const CONCURRENCY = 8;

function nodeClass(form) {
  return class {
    description = structuredClone(form.description); // n8n edits it

    async execute() {
      return [await runItems(this, form)];
    }
  };
}

function credentialsClass(form) {
  return class {
    constructor() {
      Object.assign(this, structuredClone(form));
    }
  };
}

async function runItems(n8n, form) {
  const calls = n8n.getInputData().map((item, index) => callFor(n8n, form, item, index));
  // Before version 3, an AI Agent tells its model nothing of a tool that throws, and the model may just ask again.
  const failureStops = !n8n.continueOnFail() && !isTool(n8n, form);
  const waiting = calls.values();
  const outcomes = [];
  let stopped = false;

  async function work() {
    for (const call of waiting) {
      if (stopped || n8n.getExecutionCancelSignal()?.aborted) return;
      const outcome = (outcomes[call.index] = await call.run(n8n));
      // Calls under way go on: their messages are sent, and a retry wants their answers.
      stopped ||= Boolean(outcome.error) && failureStops;
    }
  }

  await Promise.all(Array.from({ length: CONCURRENCY }, work));
  return outcomes.flatMap((outcome, index) => outputOf(outcome, index, failureStops));
}

function outputOf({ items, error }, index, failureStops) {
  if (error && failureStops) {
    error.context = { ...error.context, itemIndex: index };
    throw error;
  }
  const failed = error ? [{ json: { error: Failure.from(error).json } }] : [];
  return [...items, ...failed].map((item) => ({ ...item, pairedItem: { item: index } }));
}

module.exports = { nodeClass, credentialsClass };
