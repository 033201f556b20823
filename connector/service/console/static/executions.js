// The list of background executions, kept current while it is on show.

import { itemsView } from "./answer.js";
import { getJson, postJson } from "./api.js";
import { announce, button, byId, fill, h } from "./dom.js";
import { errorView, stateBadge } from "./views.js";

const PAGE = 25;
const POLL_MILLISECONDS = 1500;
const UNFINISHED = ["queued", "running"];

const pathOf = (id) => `v1/executions/${encodeURIComponent(id)}`;

class Row {
  #id;
  #shown;
  #summary = h("summary");
  #detail = h("div.detail");
  #fold = h("details", { ontoggle: () => this.#loadDetail() }, this.#summary, this.#detail);
  #cancel = button("Cancel", () => this.#requestCancel(), "plain");
  element = h("li", {}, this.#fold, this.#cancel);

  update({ id, status, node, createdAt, callback }) {
    const shown = `${status} ${callback?.status}`;
    if (shown === this.#shown) return;
    [this.#id, this.#shown] = [id, shown];
    fill(this.#summary,
      stateBadge(status),
      h("code", {}, id),
      h("span.muted", {}, node, callback && ` · callback ${callback.status}`),
      h("time.muted", { datetime: createdAt }, new Date(createdAt).toLocaleString()));
    this.#cancel.hidden = !UNFINISHED.includes(status);
    this.#loadDetail();
  }

  async #loadDetail() {
    if (!this.#fold.open) return;
    const view = ({ items, error, status, callback }) => [
      items?.length > 0 && itemsView(items),
      error && errorView(error),
      !items?.length && !error && h("p.muted", {}, UNFINISHED.includes(status) ? "No result yet." : "No items."),
      callback?.lastError && h("p.problem", {}, `Callback: ${callback.lastError}`),
    ];
    fill(this.#detail, await getJson(pathOf(this.#id)).then(view, errorView));
  }

  async #requestCancel() {
    this.#cancel.disabled = true;
    try {
      const execution = await postJson(`${pathOf(this.#id)}/cancel`, {});
      this.update(execution);
      this.#summary.focus();
      announce(`The execution is ${execution.status}`);
    } catch (error) {
      this.#fold.after(errorView(error));
    }
    this.#cancel.disabled = false;
  }
}

export class ExecutionList {
  #rows = new Map();
  #pages = 1;
  #round = 0;
  #trouble;

  constructor() {
    byId("older").addEventListener("click", () => {
      this.#pages++;
      this.watch();
    });
  }

  /** Goes on until the page is left, or a later call takes over. */
  async watch() {
    const round = ++this.#round;
    while (round === this.#round && !byId("executions-page").hidden) {
      if (!document.hidden) {
        const error = await this.#load().then((listing) => void (round === this.#round && this.#show(listing)), (e) => e);
        if (error?.message !== this.#trouble) fill(byId("executions-trouble"), error && errorView(error));
        this.#trouble = error?.message;
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  async #load() {
    const executions = [];
    let next;
    for (let page = 0; page < this.#pages && next !== null; page++) {
      const reply = await getJson(`v1/executions?${new URLSearchParams({ limit: PAGE, ...(next && { before: next }) })}`);
      executions.push(...reply.executions);
      next = reply.next;
    }
    return { executions, next };
  }

  /** Rows that stay are not moved, so they keep focus. */
  #show({ executions, next }) {
    const list = byId("execution-list");
    const rows = new Map(executions.map(({ id }) => [id, this.#rows.get(id) ?? new Row()]));
    for (const [id, row] of this.#rows) if (!rows.has(id)) row.element.remove();
    executions.forEach((execution, index) => {
      const row = rows.get(execution.id);
      row.update(execution);
      if (list.children[index] !== row.element) list.insertBefore(row.element, list.children[index] ?? null);
    });
    this.#rows = rows;
    byId("no-executions").hidden = rows.size > 0;
    byId("older").hidden = !next;
  }
}
