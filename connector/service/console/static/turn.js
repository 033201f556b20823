// One call, from sending it to its result.

import { routeOf } from "./agent.js";
import { AnswerView, isAnswer, shownJson, Timeline } from "./answer.js";
import { execute, executeLive } from "./api.js";
import { bodyOf } from "./attachments.js";
import { announce, button, fill, h, switcher } from "./dom.js";
import { errorView, jsonView } from "./views.js";

const FORMATS = ["auto", "message", "status", "full"];
const ANSWER_RESOURCES = ["agent", "task", "message"];
const ANSWERING = {
  a2a: ["send", "sendSubscribe", "get", "cancel", "subscribe", "wait"],
  agentHub: ["send", "get", "cancel"],
};
const NO_TASK = "There is no task to read again. For this format, set the option Response Format and send a new call.";

export class Turn {
  /** The latest `taskId`, `contextId`, `state` and `question`. */
  task = {};
  #call;
  #items = [];
  #abort = new AbortController();
  #timeline = new Timeline();
  #answer = new AnswerView();
  #output = h("div.output", { hidden: true });
  #stop = button("Stop", () => this.#giveUp(), "quiet");
  #tools = h("div.tools", {}, this.#stop);
  #ending = h("div.ending");

  constructor(call) {
    this.#call = call;
    const { message } = call.parameters;
    const sent = [message && h("p", { dir: "auto" }, message), call.files.map((file) => h("span.chip", {}, h("bdi", {}, file.name)))];
    this.element = h("div.turn", { tabindex: -1 },
      (message || call.files.length > 0) && h("div.sent", {}, sent),
      h("div.bar", {}, this.#timeline.element, this.#tools),
      this.#answer.element, this.#output, this.#ending);
  }

  /** Gives the error, if there was one. */
  async run() {
    this.element.setAttribute("aria-busy", "true");
    this.#timeline.add("sending");
    const error = await this.#read().catch((failure) => failure);
    if (error) this.#fail(error);
    else if (!this.task.state) this.#timeline.add("done");
    this.#finish();
    announce(error ? "The call did not finish" : `The call ended: ${this.task.state ?? "done"}`);
    return error;
  }

  async #read() {
    for await (const item of executeLive(this.#call.node.name, await bodyOf(this.#call), this.#abort.signal)) {
      this.#items.push(item);
      if (!this.#isOneAnswer()) continue;
      for (const json of [...(item.json.events ?? []), item.json]) this.#note(json);
      if (isAnswer(item.json)) this.#answer.add(item);
    }
  }

  #isOneAnswer() {
    const { node, parameters } = this.#call;
    const answers = ANSWERING[node.name]?.includes(parameters.operation) && ANSWER_RESOURCES.includes(parameters.resource);
    return Boolean(answers) && parameters.additionalOptions?.responseFormat !== "full";
  }

  #note({ taskId, contextId, state, question, message }) {
    const known = Object.entries({ taskId, contextId, state }).filter(([, value]) => typeof value === "string");
    Object.assign(this.task, Object.fromEntries(known), state && { question: question ?? message });
    this.#timeline.add(this.task.state);
    if (this.#hasTask()) this.#stop.textContent = "Cancel task";
  }

  #hasTask() {
    return this.#call.node.name === "a2a" && Boolean(this.task.taskId);
  }

  #onTask(operation, responseFormat) {
    const { agentUrl, additionalOptions } = routeOf(this.#call.parameters);
    const parameters = { resource: "task", operation, agentUrl, taskId: this.task.taskId, responseFormat, additionalOptions };
    return execute("a2a", { parameters, credential: this.#call.credential });
  }

  async #giveUp() {
    this.#stop.disabled = true;
    this.element.focus({ preventScroll: true });
    try {
      if (this.#hasTask()) this.#note((await this.#onTask("cancel"))[0].json);
    } catch (error) {
      this.#ending.append(errorView(error));
    }
    this.#abort.abort();
  }

  #fail(error) {
    this.#note(error);
    if (this.#stop.disabled) return this.#timeline.add(this.task.state === "canceled" ? "canceled" : "stopped");
    if (error.code !== "task_failed") this.#timeline.add("error");
    if (error.partialText) this.#answer.add({ json: { text: error.partialText, files: [], data: [] } });
    this.#ending.append(errorView(error));
  }

  #finish() {
    this.element.removeAttribute("aria-busy");
    const hasAnswer = this.#isOneAnswer() && isAnswer(this.#items[0]?.json);
    const show = (view) => {
      this.#answer.element.hidden = view !== "Answer";
      this.#output.hidden = view === "Answer";
      if (view !== "Answer" && !this.#output.hasChildNodes()) this.#drawOutput();
    };
    fill(this.#tools, hasAnswer && switcher("View", ["Answer", "JSON"], "Answer", show));
    if (!hasAnswer && (this.#items.length || !this.#ending.hasChildNodes() && !this.#stop.disabled)) show("JSON");
  }

  /** Another format comes from reading the task again, because a message is never sent twice. */
  #drawOutput() {
    const used = this.#call.parameters.additionalOptions?.responseFormat ?? "auto";
    const count = `${this.#items.length} ${this.#items.length === 1 ? "item" : "items"}`;
    const place = h("div");
    const show = async (format) => {
      const view = h("div");
      fill(place, view);
      if (format === used) return fill(view, jsonView(shownJson(this.#items)), h("p.help", {}, `${count}, as the call gave.`));
      if (!this.#hasTask()) return fill(view, h("p.help", {}, NO_TASK));
      const note = h("p.help", {}, "Read again with task.get. The message was not sent again.");
      return fill(view, await this.#onTask("get", format).then((items) => [jsonView(shownJson(items)), note], errorView));
    };
    fill(this.#output, this.#isOneAnswer() && switcher("Response format", FORMATS, used, show), place);
    show(used);
  }
}
