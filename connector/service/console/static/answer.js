// Output items as a person reads them: the task's states on a timeline, then text, data and files.

import { h } from "./dom.js";
import { fileView } from "./files.js";
import { jsonView, lazyFold, toneOf } from "./views.js";

const MOST_STEPS = 30;
const MOST_DATA_PARTS = 100;

/** Whether an item's `json` is an answer or an event, in a format that has text. */
export const isAnswer = (json) => typeof json?.text === "string" && Array.isArray(json.files) && Array.isArray(json.data);

export class Timeline {
  element = h("ol.timeline", { "aria-label": "Timeline" });
  #began = performance.now();
  #state;

  add(state) {
    if (!state || state === this.#state) return;
    this.#state = state;
    const seconds = ((performance.now() - this.#began) / 1000).toFixed(1);
    if (this.element.children.length >= MOST_STEPS) this.element.children[1].remove();
    this.element.append(h("li", { "data-tone": toneOf(state) }, h("span", {}, state), h("time", {}, `${seconds} s`)));
  }
}

export class AnswerView {
  #text = h("div.text", { dir: "auto" });
  #window = h("div.window", {}, this.#text);
  #status = h("p.status", { dir: "auto" });
  #files = h("div.parts");
  #data = h("div.parts");
  #seen = new Set();
  #dataParts = 0;
  element = h("div.answer", {}, this.#window, this.#status, this.#files, this.#data);

  /** Takes an event, or a whole answer. */
  add({ json, binary }) {
    if (json.reset || !json.event) this.#text.replaceChildren();
    const text = json.delta ?? json.text;
    if (text) this.#text.append(text);
    if (text && json.event && !json.final) this.#window.classList.add("follows");
    if (json.state) this.#showStatus(json.statusText ?? "");
    for (const { binaryPropertyName, ...file } of json.files) {
      const whole = { ...binary?.[binaryPropertyName], ...Object.fromEntries(Object.entries(file).filter(([, value]) => value)) };
      if (this.#isNew(json, whole)) this.#files.append(fileView(whole));
    }
    for (const value of json.data) {
      if (this.#isNew(json, value)) this.#showData(value, json);
    }
  }

  /** Only when it adds something: the answer's text may itself come from the statuses. */
  #showStatus(text) {
    this.#status.textContent = text && this.#text.textContent.endsWith(text) ? "" : text;
  }

  #showData(value, { text }) {
    if (++this.#dataParts > MOST_DATA_PARTS) return;
    const fold = lazyFold("Data", () => jsonView(value));
    fold.open = !text && !this.#text.hasChildNodes();
    this.#data.append(fold);
  }

  /** A snapshot of the task brings again what earlier events brought. */
  #isNew({ event }, part) {
    const key = JSON.stringify(part);
    const isRepeat = event === "task" && this.#seen.has(key);
    this.#seen.add(key);
    return !isRepeat;
  }
}

/** Finished items of any operation. */
export function itemsView(items) {
  if (items.length !== 1 || !isAnswer(items[0].json)) return jsonView(shownJson(items));
  const view = new AnswerView();
  view.add(items[0]);
  return view.element;
}

export const shownJson = (items) => (items.length === 1 ? items[0].json : items.map((item) => item.json));
