// The request form: node, resource and operation, then what the description declares for them, and a credential.

import { attachmentPicker, withAttachments } from "./attachments.js";
import { byId, fill, h } from "./dom.js";
import { changed, field, fields, labelled, refresh, select, slot } from "./fields.js";
import { Scope } from "./schema.js";

const SELECTORS = ["resource", "operation"];
const OPTIONS = "additionalOptions";
const MOST_FIELDS_UNFOLDED = 6;
const STORED = "stored by name";
const STORED_NAME = {
  name: "name",
  displayName: "Name",
  type: "string",
  default: "",
  description: "Its name in the service's credentials file.",
};

export class RequestForm {
  #form = byId("request");
  #nodes;
  #drafts = new Map();
  #files = [];
  #unfolded = new Set();

  constructor(nodes, firstValues) {
    this.#nodes = nodes;
    this.#choose(nodes[0], firstValues);
    this.#form.addEventListener("input", ({ target }) => {
      target.closest(".field")?.querySelector(".problem")?.remove();
      target.removeAttribute("aria-invalid");
      refresh(this.#form);
    });
    const options = nodes.map((node) => ({ name: node.displayName, value: node }));
    const selector = (name) => slot(() => this.scope.shown(name), () => field(this.scope.shown(name), this.scope));
    fill(byId("selectors"),
      labelled({ displayName: "Node" }, select(options, nodes[0], (node) => this.#choose(node))),
      SELECTORS.map(selector));
    this.#draw();
  }

  /** The call as it stands. With `mask`, secrets give way to placeholders. */
  call(mask = false) {
    const [resource, operation] = SELECTORS.map((name) => this.scope.valueAt(name));
    const files = this.scope.shown("includeFiles") ? [...this.#files] : [];
    const parameters = withAttachments({ resource, operation, ...this.scope.parameters(mask) }, files);
    return { node: this.node, parameters, credential: this.#credential(mask), files };
  }

  get operation() {
    return this.scope.shown("operation").options.find((option) => option.value === this.scope.valueAt("operation"));
  }

  /** Enters values as if they had been typed. */
  enter(values) {
    Object.assign(this.scope.values, values);
    this.#draw();
    changed(this.#form);
    this.#reveal(Object.keys(values).at(-1))?.querySelector("input, textarea")?.focus();
  }

  /** Shows each of an error's `{path, message}` beside its field. */
  markProblems(details) {
    for (const problem of this.#form.querySelectorAll(".problem")) problem.remove();
    for (const input of this.#form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
    for (const { path, message } of details) {
      const place = this.#reveal(...path.split(/[.[]/, 2));
      place?.querySelector("input, textarea, select")?.setAttribute("aria-invalid", "true");
      place?.append(h("p.problem", {}, message));
    }
  }

  #reveal(name, member = "") {
    const inside = (parent, key) => parent?.querySelector(`[data-name="${CSS.escape(key)}"]`);
    const outer = inside(this.#form, name);
    outer?.closest("details")?.setAttribute("open", "");
    return inside(outer, member) ?? outer;
  }

  #choose(node, values = {}) {
    if (!this.#drafts.has(node)) {
      this.#drafts.set(node, { scope: new Scope(node.properties, values, node), credential: { type: "", values: {} } });
    }
    this.node = node;
    this.scope = this.#drafts.get(node).scope;
  }

  #draw() {
    const operation = () => JSON.stringify([this.node.name, ...SELECTORS.map((name) => this.scope.valueAt(name))]);
    fill(byId("fields"), slot(operation, () => this.#fields()));
  }

  /** A long form starts with only what a first call needs. */
  #fields() {
    const { scope } = this;
    const own = this.node.properties.filter(({ name }) => !SELECTORS.includes(name) && name !== OPTIONS);
    const isLong = own.filter((property) => scope.shows(property)).length > MOST_FIELDS_UNFOLDED;
    const folded = own.filter((property) => isLong && !property.required && !property.typeOptions?.rows);
    const options = this.node.properties.filter(({ name }) => name === OPTIONS);
    return [
      fields(own.filter((property) => !folded.includes(property)), scope),
      scope.shown("includeFiles") && attachmentPicker(this.#files),
      h("div.folds", {},
        isLong && this.#fold("More parameters", fields(folded, scope), () =>
          Object.keys(scope.parameters()).filter((name) => folded.includes(scope.shown(name))).map((name) => scope.shown(name))),
        this.#fold("Options", fields(options, scope), () =>
          Object.keys(scope.parameters()[OPTIONS] ?? {}).map((name) => scope.shown(OPTIONS).options.find((one) => one.name === name))),
        this.#credentialTypes().length > 0 && this.#credentialFold()),
    ];
  }

  /** `inUse` gives the properties to name beside the title, so that a closed fold hides no surprise. */
  #fold(title, content, inUse, open = this.#unfolded.has(title)) {
    const names = () => inUse().map((property) => property.displayName).join(", ");
    const ontoggle = ({ target }) => this.#unfolded[target.open ? "add" : "delete"](title);
    return h("details.fold", { open, ontoggle }, h("summary", {}, title, slot(names, () => h("small", {}, names()))), content);
  }

  #credentialTypes() {
    const accepted = this.node.credentials.filter((one) => this.scope.shows(one));
    const types = accepted.map((one) => ({ ...this.node.credentialTypes.find(({ name }) => name === one.name), ...one }));
    return types.length ? [...types, { name: STORED, displayName: "Stored in the service", properties: [STORED_NAME] }] : [];
  }

  #chosenCredential() {
    const draft = this.#drafts.get(this.node).credential;
    const types = this.#credentialTypes();
    const type = types.find(({ name }) => name === draft.type) ?? types.find((one) => one.required);
    return type && { type, scope: new Scope(type.properties, (draft.values[type.name] ??= {}), this.node) };
  }

  #credentialFold() {
    const types = this.#credentialTypes();
    const isRequired = types.some((type) => type.required);
    const options = [...(isRequired ? [] : [{ name: "", displayName: "None" }]), ...types];
    const choice = select(
      options.map(({ name, displayName }) => ({ name: displayName, value: name })),
      this.#chosenCredential()?.type.name,
      (name) => (this.#drafts.get(this.node).credential.type = name));
    const chosenFields = slot(() => this.#chosenCredential()?.type.name, () => {
      const { type, scope } = this.#chosenCredential();
      return fields(type.properties, scope);
    });
    const content = h("div", { "data-name": "credential" }, labelled({ displayName: "Credential Type" }, choice), chosenFields);
    return this.#fold("Credential", content, () => [this.#chosenCredential()?.type ?? []].flat(), isRequired || undefined);
  }

  #credential(mask) {
    const chosen = this.#chosenCredential();
    if (!chosen) return undefined;
    const values = chosen.scope.parameters(mask);
    return chosen.type.name === STORED ? values.name : { type: chosen.type.name, ...values };
  }
}
