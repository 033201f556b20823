// The agent's card, skills and the doctor's findings. A card may hold anything, so no key is trusted to have its type.

import { postJson } from "./api.js";
import { button, byId, fill, h } from "./dom.js";
import { errorView, jsonView, lazyFold, notice } from "./views.js";

const BINDINGS = { jsonrpc: "JSON-RPC", rest: "REST", grpc: "gRPC" };
const ROUTING_OPTIONS = ["apiKey", "headers", "validateSsl", "protocolVersion", "binding", "endpointUrl", "tenant", "extensions"];
const MOST_SKILLS = 100;
const MOST_EXAMPLES = 3;

const text = (value) => (typeof value === "string" ? value : "");
const list = (value, most) => (Array.isArray(value) ? value.slice(0, most) : []);

/** What of a call's parameters is needed to reach the same agent with another operation. */
export function routeOf({ agentUrl, additionalOptions = {} }) {
  const options = Object.entries(additionalOptions).filter(([name]) => ROUTING_OPTIONS.includes(name));
  return { agentUrl, additionalOptions: Object.fromEntries(options) };
}

const hasSecrets = ({ credential, additionalOptions: { apiKey, headers } }) => Boolean(credential || apiKey || headers);

const originsOf = ({ agentUrl, additionalOptions: { endpointUrl } }) =>
  [agentUrl, endpointUrl].filter(Boolean).map((url) => URL.parse(url)?.origin);

export class AgentPanel {
  #element = byId("agent");
  #form;
  #checked;
  #pending;
  /** The origins that the form's secrets are meant for, or null while it has none. */
  #trusted = null;

  constructor(form) {
    this.#form = form;
  }

  /** Looks at the agent that the form names, unless that is the one on show. `asked` is for a press of the button. */
  async update(asked = false) {
    const { node, parameters, credential } = this.#form.call();
    this.#element.hidden = node.name !== "a2a" || !this.#form.scope.shown("agentUrl");
    const body = { ...routeOf(parameters), credential };
    if (this.#element.hidden || (!asked && JSON.stringify(body) === this.#checked)) return;
    this.#checked = JSON.stringify(body);
    this.#pending?.abort();
    const { signal } = (this.#pending = new AbortController());
    if (!body.agentUrl) return this.#say("Enter an agent's URL to see its card, its skills and how it will be reached.");
    const origins = hasSecrets(body) ? originsOf(body) : null;
    if (!asked && this.#trusted && origins?.some((origin) => !this.#trusted.includes(origin))) return this.#holdBack();
    this.#trusted = origins;
    this.#say(`Looking at ${body.agentUrl} …`);
    try {
      fill(this.#element, this.#findings(await postJson("v1/doctor", body, signal)));
    } catch (error) {
      if (!signal.aborted) fill(this.#element, h("div.bar", {}, h("h2", {}, "No agent found"), this.#again()), errorView(error));
    }
  }

  #say(words) {
    fill(this.#element, h("p.muted", {}, words));
  }

  /** Editing the URL must not by itself hand one agent's secrets to another. */
  #holdBack() {
    const words = h("p.muted", {}, "The form still holds the credentials for another address.");
    fill(this.#element, h("div.bar", {}, words, button("Check with them", () => this.update(true))));
  }

  #again() {
    return button("Check again", () => this.update(true));
  }

  #findings({ card, claims, use, problems, ...rest }) {
    const badges = use && [`A2A ${use.protocolVersion}`, BINDINGS[use.binding], use.streaming ? "streaming" : "no streaming"];
    const skills = list(card?.skills, MOST_SKILLS).filter(Boolean);
    const name = text(claims?.name) || (use ? "Unnamed agent" : "No agent found");
    return [
      h("div.bar", {},
        h("h2", {}, h("bdi", {}, name)),
        h("div.badges", {},
          badges?.map((badge) => h("span.badge", {}, badge)),
          !problems.length && h("span.badge.state", { "data-tone": "good" }, "no problems")),
        this.#again()),
      text(card?.description) && h("p.muted.about", {}, card.description),
      problems.map(({ severity, message, fix }) => notice(severity === "error" ? "bad" : "asking", severity, message, fix)),
      skills.length > 0 && h("ul.skills", { "aria-label": "Skills" }, skills.map((skill) => this.#skill(skill))),
      lazyFold("Card and probes", () => h("div", {}, facts({ use, ...rest }), card && jsonView(card))),
    ];
  }

  #skill({ id, name, description, examples }) {
    const example = (message) =>
      button(message, () => this.#useExample(message), "example", { title: "Use this as the message" });
    return h("li", {},
      h("h3", {}, text(name) || text(id)),
      h("p", {}, text(description)),
      list(examples, MOST_EXAMPLES).filter(text).map(example));
  }

  #useExample(message) {
    const sending = !this.#form.scope.shown("message") && { resource: "agent", operation: "sendSubscribe", useCustomJson: false };
    this.#form.enter({ ...sending, message });
  }
}

function facts({ cardUrl, probes, use }) {
  const row = (term, value) => [h("dt", {}, term), h("dd", {}, value)];
  const route = ({ binding, protocolVersion }) => [BINDINGS[binding] ?? binding, protocolVersion].filter(Boolean).join(" ");
  return h("dl.facts", {},
    row("Card", cardUrl ?? "none found"),
    probes.map((probe) => row("Probe", `${probe.url} (${route(probe)}): ${probe.result}`)),
    row("Will use", use ? `${use.endpoint} (${route(use)})` : "nothing"));
}
