// One request to the a2a-connector service.
"use strict";

const { Failure } = require("./failure");

const GRACE_MS = 30_000; // the service's own timeout comes first, and names the task
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EPROTO)$|CERT|VERIFY/;
const CHECK_THE_URL = "Check that `a2a-connector serve` is running at the Base URL of the A2A Connector credential.";
const CHECK_FIRST = "The request may have arrived, so check on the remote side before you send it again.";

/** Gives `{items, error}`. A stream that failed can have both. */
async function post(n8n, index, { node, body, key, timeout }) {
  const { baseUrl, token } = await n8n.getCredentials("a2aConnectorApi", index);
  const request = {
    method: "POST",
    baseURL: baseUrl.trim(),
    url: `/v1/nodes/${node}/execute`,
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token.trim()}` }),
      ...(key && { "Idempotency-Key": key }),
    },
    body: Buffer.from(JSON.stringify(body)),
    timeout: Math.min(Math.ceil(Math.max(timeout, 0)) + GRACE_MS, LONGEST_TIMER_MS),
    abortSignal: n8n.getExecutionCancelSignal(),
    disableFollowRedirect: true,
    ignoreHttpStatusErrors: true,
    returnFullResponse: true,
  };
  return n8n.helpers.httpRequest(request).then(outcomeOf, (error) => ({ items: [], error: withoutReply(error) }));
}

function outcomeOf({ statusCode, body }) {
  if (statusCode === 200 && Array.isArray(body?.items)) return { items: body.items };
  if (body?.error?.code && body.error.hint) return { items: body.items ?? [], error: new Failure(body.error) };
  const cause = `HTTP ${statusCode} came from something other than the a2a-connector service`;
  // A proxy answers 5xx also when it has passed the request on.
  const [code, hint] = statusCode >= 500 ? ["outcome_unknown", CHECK_FIRST] : ["invalid_response", CHECK_THE_URL];
  return { items: [], error: Failure.of(code, cause, hint) };
}

function withoutReply(error) {
  const reason = error.message || error.code;
  if (!error.request || NEVER_CONNECTED.test(error.code)) {
    return Failure.of("unreachable", `The a2a-connector service cannot be reached (${reason})`, CHECK_THE_URL);
  }
  return Failure.of("outcome_unknown", `The connection to the a2a-connector service broke (${reason})`, CHECK_FIRST);
}

module.exports = { post };
