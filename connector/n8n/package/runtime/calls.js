// The call for one item. It is kept across n8n's Retry On Fail, which runs the whole node again.
"use strict";

const { createHash, randomUUID } = require("node:crypto");
const { Failure } = require("./failure");
const { post } = require("./service");

// A fresh n8n counts its executions from 1 again, and must not be given the answers of an earlier one.
const THIS_PROCESS = randomUUID();
const calls = new WeakMap();

/** Every try of a node gets the same item objects. A tool's calls can share a run index, so they get random keys. */
function callFor(n8n, form, item, index) {
  if (!calls.has(item)) calls.set(item, new Call(form, index, isTool(n8n, form) ? randomUUID() : keyOf(n8n, index)));
  return calls.get(item);
}

function isTool(n8n, form) {
  return n8n.getNode().type.endsWith(`.${form.description.name}Tool`);
}

function keyOf(n8n, index) {
  const run = n8n.getWorkflowDataProxy(index).$runIndex;
  const place = [THIS_PROCESS, n8n.getExecutionId(), n8n.getNode().name, run, index];
  return createHash("sha256").update(JSON.stringify(place)).digest("hex");
}

class Call {
  constructor(form, index, key) {
    Object.assign(this, { form, index, key });
  }

  /** Returns `{items, error}`. A final outcome is not posted again, since a restarted service has forgotten its keys. */
  async run(n8n) {
    if (this.finalOutcome) return this.finalOutcome;
    const outcome = await this.attempt(n8n).catch((error) => ({ items: [], error }));
    if (!outcome.error || (outcome.error instanceof Failure && !outcome.error.worthRepeating)) this.finalOutcome = outcome;
    return outcome;
  }

  async attempt(n8n) {
    // Resolved once: with `$now` in it, a second try would be another request under the same key.
    this.request ??= await this.resolve(n8n);
    const { parameters } = this.request;
    const options = parameters.additionalOptions ?? {};
    // A keyed call outlives its caller, so the service would not notice an abort.
    const keyed = n8n.getNode().retryOnFail || options.cancelOnAbort !== true;
    const binary = parameters.includeFiles ? await this.binaries(n8n) : {};
    const { items, error } = await post(n8n, this.index, {
      node: this.form.description.name,
      body: { ...this.request, items: [{ json: {}, binary }], saved: true },
      key: keyed ? this.key : undefined,
      timeout: Number(options.timeout) || this.form.defaultTimeout,
    });
    return { items: await Promise.all(items.map((item) => withStoredBinaries(n8n, item))), error };
  }

  async resolve(n8n) {
    const { credentialType: type, credential: stored, ...given } = n8n.getNode().parameters;
    const parameters = mapValues(given, (_, name) => n8n.getNodeParameter(name, this.index, null));
    const kept = this.form.credentialTypes[type];
    if (!kept) return { parameters, credential: stored };
    const values = await n8n.getCredentials(kept.name, this.index);
    const fields = kept.fields.map((name) => [name, values[name]]);
    return { parameters, credential: { type, ...Object.fromEntries(fields) } };
  }

  /** n8n keeps files on disk, and the item holds only a reference. */
  async binaries(n8n) {
    const binaries = {};
    for (const [name, { mimeType, fileName }] of Object.entries(n8n.getInputData()[this.index].binary ?? {})) {
      const bytes = await n8n.helpers.getBinaryDataBuffer(this.index, name);
      binaries[name] = { data: bytes.toString("base64"), mimeType, fileName };
    }
    return binaries;
  }
}

async function withStoredBinaries(n8n, item) {
  if (!item.binary) return item;
  const binary = {};
  for (const [name, { data, fileName, mimeType }] of Object.entries(item.binary)) {
    binary[name] = await n8n.helpers.prepareBinaryData(Buffer.from(data, "base64"), fileName, mimeType);
  }
  return { ...item, binary };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
}

module.exports = { callFor, isTool };
