// A node description's show and hide rules, and the parameters that follow from a form's values. No DOM.

const COMPARISONS = {
  eq: (value, other) => value === other,
  not: (value, other) => value !== other,
  gt: (value, other) => value !== "" && value > other,
  gte: (value, other) => value !== "" && value >= other,
  lt: (value, other) => value !== "" && value < other,
  lte: (value, other) => value !== "" && value <= other,
  between: (value, { from, to }) => value !== "" && value >= from && value <= to,
  includes: (value, other) => String(value).includes(other),
  startsWith: (value, other) => String(value).startsWith(other),
  endsWith: (value, other) => String(value).endsWith(other),
  regex: (value, other) => new RegExp(other).test(value),
  exists: (value) => value !== "",
};

function matches(value, wanted) {
  if (!wanted?._cnd) return value === wanted;
  const [[comparison, other]] = Object.entries(wanted._cnd);
  return COMPARISONS[comparison](value, other);
}

export const isList = (property) => Boolean(property.typeOptions?.multipleValues);

const isUnset = (value) => value === undefined || value === null || value === "";

/** Sibling properties with the values entered for them, in the shape in which n8n saves them. */
export class Scope {
  /** `outer` is the enclosing scope, or for the top one the node's description. */
  constructor(properties, values, outer) {
    this.properties = properties;
    this.values = values;
    this.top = outer instanceof Scope ? outer.top : this;
    this.facts = outer.facts ?? { "@version": outer.version, "@tool": false };
  }

  shows(property) {
    const { show = {}, hide = {} } = property.displayOptions ?? {};
    const holds = ([key, wanted]) =>
      [this.valueAt(key) ?? ""].flat().some((value) => wanted.some((one) => matches(value, one)));
    return Object.entries(show).every(holds) && !Object.entries(hide).some(holds);
  }

  /** A name may be declared several times, under different rules. */
  shown(name) {
    return this.properties.find((property) => property.name === name && this.shows(property));
  }

  valueAt(key) {
    if (key.startsWith("@")) return this.facts[key];
    if (key.startsWith("/")) return this.top.valueAt(key.slice(1));
    const property = this.shown(key);
    return property && this.valueOf(property);
  }

  valueOf(property) {
    const value = this.values[property.name];
    const isStale = property.type === "options" && !isList(property) && !property.options.some((o) => o.value === value);
    return isUnset(value) || isStale ? property.default : value;
  }

  /** What is shown and set. With `mask`, secrets give way to placeholders. */
  parameters(mask = false, keepDefaults = false) {
    const entries = this.properties
      .filter((property) => this.shown(property.name) === property && property.name in this.values)
      .map((property) => [property, this.#parameter(property, mask)])
      .filter(([property, value]) => !isUnset(value) && (keepDefaults || !isDefault(property, value)));
    return Object.fromEntries(entries.map(([property, value]) => [property.name, value]));
  }

  #parameter(property, mask) {
    const value = this.valueOf(property);
    if (property.type === "collection") return new Scope(property.options, value, this).parameters(mask, true);
    if (property.type === "fixedCollection") return this.#groups(property, value, mask);
    const single = (one) => (mask && one ? masked(property, one) : one);
    return isList(property) ? [value].flat().filter((one) => !isUnset(one)).map(single) : single(value);
  }

  #groups(property, value, mask) {
    const filled = property.options.filter((group) => [value[group.name] ?? []].flat().length);
    return Object.fromEntries(filled.map((group) => {
      const entry = (values) => new Scope(group.values, values, this).parameters(mask);
      return [group.name, isList(property) ? value[group.name].map(entry) : entry(value[group.name])];
    }));
  }
}

const isDefault = (property, value) => JSON.stringify(value) === JSON.stringify(property.default);

export const snakeCase = (name) => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

function masked({ name, typeOptions }, value) {
  if (typeOptions?.password) return `YOUR_${snakeCase(name).toUpperCase()}`;
  return typeof value === "string" ? value.replace(/^(\s*https?:\/\/[^\s/?#:]*:)[^\s/?#]+@/i, "$1YOUR_PASSWORD@") : value;
}
