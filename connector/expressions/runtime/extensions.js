// The methods that n8n adds to values in expressions. source.py routes their calls to `$$method`.

const MAILBOX = "[\\w.!#$%&'*+/=?^`{|}~-]";
// Without the look behind, a search would read a long word again from each of its letters.
const EMAIL = new RegExp(`(?<!${MAILBOX})${MAILBOX}+@((?:[a-z0-9-]+\\.)+[a-z]{2,})`, "i");
const HOST = "(?:[\\w-]+\\.)+[a-z][a-z0-9-]+|localhost|\\d+(?:\\.\\d+){3}";
const WEB_ADDRESS = `(?:https?|ftp)://(${HOST})(?::\\d+)?(?:[/?#]\\S*)?`;
const SHORT_UNITS = { ms: "milliseconds", sec: "seconds", min: "minutes", hr: "hours" };
const MINOR_WORDS = /^(a|an|and|as|at|but|by|for|if|in|nor|of|on|or|per|the|to|vs?|via)$/;

const fully = (source, text) => new RegExp(`^(?:${source})$`, "i").exec(text);
const capitalised = (text) => text.replace(/\p{L}/u, (letter) => letter.toUpperCase());
const withoutCurrency = (text) => text.replace(/\p{Sc}/gu, "");
const checkedNumber = (number, text) => (Number.isNaN(number) ? refuse(`${stringify(text)} is not a number`) : number);
const isBlank = (value) => isNullish(value) || value === "" || (typeof value === "object" && hasNoKeys(value));
const hasNoKeys = (value) => typeOf(value) !== "date" && !Object.keys(value).length;
const keeping = (object, keep) => Object.fromEntries(Object.entries(object).filter(([key, one]) => keep(one, key)));
const longUnit = (unit) => SHORT_UNITS[unit] ?? SHORT_UNITS[unit.replace(/s$/, "")] ?? unit;
const durationOf = (amount, unit) => (unit === undefined ? amount : { [longUnit(unit)]: amount });

/** The same text for equal values, whatever the order of their keys. */
function identityOf(value) {
  return stringify(value, (_, one) => (isObject(one) ? Object.fromEntries(Object.entries(one).sort()) : one));
}

function unique(values, ...keys) {
  const seen = new Set();
  return values.filter((value) => {
    const identity = identityOf(keys.length && isObject(value) ? keys.map((key) => value[key]) : value);
    return !seen.has(identity) && seen.add(identity);
  });
}

function among(values, others, wanted) {
  const identities = new Set(others.map(identityOf));
  return unique(values.filter((value) => identities.has(identityOf(value)) === wanted));
}

function numbers(values) {
  return values.every((one) => typeof one === "number") ? values : refuse("the list holds something but numbers");
}

function plucked(values, keys) {
  return values
    .map((value) => (isObject(value) ? Object.values(keeping(value, (_, key) => keys.includes(key))) : []))
    .filter((found) => found.length)
    .map((found) => (found.length > 1 ? found : found[0]));
}

/** As in n8n, the text "nil" counts as empty, and an inner list comes out as an object. */
function compact(value) {
  const kept = Object.entries(value)
    .filter(([, one]) => !isBlank(one) && one !== "nil")
    .map(([key, one]) => [key, typeof one === "object" && typeOf(one) !== "date" ? compact(one) : one]);
  return Object.fromEntries(kept);
}

function dateFromNumber(number, unit = "ms") {
  const times = { ms: number, s: number * 1000, us: number / 1000, excel: (number - 25569) * DAY };
  return new DateTime(times[unit] ?? refuse(`toDateTime takes ms, s, us or excel, not ${unit}`));
}

function parseJson(text) {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) refuse(`parseJson failed: ${error.message}`);
    throw error;
  }
}

function hash(text, name = "md5") {
  if (name === "base64") return TEXT.base64Encode(text);
  if (!/^(md5|sha(1|3|224|256|384|512))$/i.test(name)) unsupported(`hash with ${name}`);
  return python("hash", name.toLowerCase().replace(/^sha3$/, "sha3_512"), text);
}

const TEXT = {
  base64Decode: (text) => recode(text, "base64", "utf8"),
  base64Encode: (text) => recode(text, "utf8", "base64"),
  extractDomain: (text) =>
    (fully(EMAIL.source, text) ?? fully(WEB_ADDRESS, text.includes("://") ? text : `http://${text}`))?.[1],
  extractEmail: (text) => EMAIL.exec(text)?.[0],
  extractUrl: (text) => new RegExp(WEB_ADDRESS, "i").exec(text)?.[0],
  extractUrlPath: (text) => /^\w+:\/\/[^/?#]+([^?#]*)/.exec(text)?.[1].replace(/^$/, "/"),
  hash,
  isDomain: (text) => !!fully(`(${HOST})(:\\d+)?([/?#]\\S*)?`, text),
  isEmail: (text) => !!fully(EMAIL.source, text),
  isNumeric: (text) => !text.includes(" ") && text !== "" && !Number.isNaN(Number(text)),
  isUrl: (text) => !!fully(WEB_ADDRESS, text),
  length: (text) => text.length,
  parseJson,
  quote: (text, mark = '"') => mark + text.replaceAll("\\", "\\\\").replaceAll(mark, () => `\\${mark}`) + mark,
  removeTags: (text) => text.split("<").map((piece, index) => (index ? piece.replace(/^[^>]*>?/, "") : piece)).join(""),
  toBoolean: (text) => !/^(false|no|0|)$/i.test(text),
  toDateTime: (text, format) => {
    if (!format) return dateFrom(text);
    return /^(ms|s|us|excel)$/.test(format) ? dateFromNumber(Number(text), format) : DateTime.fromFormat(text, format);
  },
  toDecimalNumber: (text) => TEXT.toFloat(text),
  toFloat: (text) => checkedNumber(text.includes(",") ? NaN : parseFloat(withoutCurrency(text)), text),
  toInt: (text, radix) => checkedNumber(parseInt(withoutCurrency(text), radix), text),
  toNumber: (text) => checkedNumber(Number(withoutCurrency(text)), text),
  toSentenceCase: (text) => text.toLowerCase().replace(/[^.!?]+/g, capitalised),
  toSnakeCase: (text) => text.toLowerCase().replace(/[\s-]/g, "_").replace(/[^\p{L}\p{N}_]/gu, ""),
  toTitleCase: (text) =>
    text.replace(/[^\s-]+/g, (word, at) => {
      const inside = at > 0 && at + word.length < text.length;
      return (inside && MINOR_WORDS.test(word)) || /.[A-Z]|\../.test(word) ? word : capitalised(word);
    }),
  toWholeNumber: (text, radix) => TEXT.toInt(text, radix),
  urlDecode: (text, whole) => (whole ? decodeURI : decodeURIComponent)(text),
  urlEncode: (text, whole) => (whole ? encodeURI : encodeURIComponent)(text),
};

const LIST = {
  append: (values, ...more) => [...values, ...more],
  average: (values) => sum(numbers(values)) / (values.length || 1),
  chunk: (values, size) =>
    size >= 1
      ? Array.from({ length: Math.ceil(values.length / size) }, (_, at) => values.slice(at * size, (at + 1) * size))
      : refuse("chunk needs a size of 1 or more"),
  compact: (values) => Object.values(compact(values)),
  difference: (values, others) => among(values, others, false),
  first: (values) => values[0],
  intersection: (values, others) => among(values, others, true),
  last: (values) => values.at(-1),
  max: (values) => Math.max(...numbers(values)),
  min: (values) => Math.min(...numbers(values)),
  pluck: (values, ...keys) => (keys.length ? plucked(values, keys) : values),
  randomItem: (values) => values[Math.floor(Math.random() * values.length)],
  removeDuplicates: unique,
  reverse: (values) => values.toReversed(),
  smartJoin: (values, key, field) =>
    Object.fromEntries(
      values.filter((one) => isObject(one) && key in one && field in one).map((one) => [one[key], one[field]]),
    ),
  sum: (values) => sum(numbers(values)),
  union: (values, others) => unique([...values, ...others]),
  unique,
};

const NUMBER = {
  abs: Math.abs,
  ceil: Math.ceil,
  floor: Math.floor,
  isEven: (number) => !NUMBER.isOdd(number),
  isInteger: Number.isInteger,
  isOdd: (number) => (Number.isInteger(number) ? number % 2 !== 0 : refuse(`${number} is neither odd nor even`)),
  round: (number, decimals = 0) => Number(number.toFixed(decimals)),
  toBoolean: Boolean,
  toDateTime: dateFromNumber,
  toFloat: Number,
  toInt: (number) => NUMBER.round(number),
};

const formEncoded = (value) =>
  encodeURIComponent(value).replace(/%20|[!'()~]/g, (found) => (found === "%20" ? "+" : escape(found)));

const OBJECT = {
  compact,
  hasField: (object, key) => key in object,
  keepFieldsContaining: (object, text) => keeping(object, (one) => typeof one === "string" && one.includes(text)),
  keys: Object.keys,
  removeField: (object, name) => keeping(object, (_, key) => key !== name),
  removeFieldsContaining: (object, text) => keeping(object, (one) => typeof one !== "string" || !one.includes(text)),
  urlEncode: (object) => Object.entries(object).map((pair) => pair.map(formEncoded).join("=")).join("&"),
  values: Object.values,
};

const DATE = {
  beginningOf: (date, unit = "week") => date.startOf(longUnit(unit)),
  diffTo: (date, other, units = "days") => {
    const difference = date.diff(dateFrom(other), units);
    return [units].flat().length > 1 ? difference.toObject() : difference.as([units].flat()[0]);
  },
  diffToNow: (date, units) => DATE.diffTo(date, DateTime.now(), units),
  endOfMonth: (date) => date.endOf("month"),
  extract: (date, part = "week") =>
    date[{ week: "weekNumber", yearDayNumber: "ordinal" }[part] ?? part.replace(/s$/, "")],
  format: (date, pattern, options) => date.toFormat(pattern, options),
  isBetween: (date, one, other) => (date - dateFrom(one)) * (date - dateFrom(other)) < 0,
  isDst: (date) => date.isInDST,
  isInLast: (date, amount = 0, unit = "minutes") =>
    DateTime.now().minus(durationOf(amount, unit)) <= date && date <= Date.now(),
  isWeekend: (date) => date.isWeekend,
  minus: (date, amount, unit) => date.minus(durationOf(amount, unit)),
  plus: (date, amount, unit) => date.plus(durationOf(amount, unit)),
  toDateTime: (date) => date,
  toInt: Number,
};

const BOOLEAN = { toBoolean: Boolean, toFloat: Number, toInt: Number, toNumber: Number };
const METHODS = { string: TEXT, list: LIST, number: NUMBER, object: OBJECT, date: DATE, boolean: BOOLEAN };

/** Methods that n8n has and this runtime lacks. Any other unknown method also fails in n8n. */
const CONVERSIONS = ["toBoolean", "toDateTime", "toFloat", "toInt"];
const LEFT_OUT = {
  string: ["toDate"],
  list: ["merge", "mergeIntoObject", "renameKeys", ...CONVERSIONS],
  number: ["format"],
  object: CONVERSIONS,
  date: CONVERSIONS,
  boolean: CONVERSIONS,
};

function typeOf(value) {
  if (value instanceof DateTime || value instanceof Date) return "date";
  return isNullish(value) ? String(value) : Array.isArray(value) ? "list" : typeof value;
}

/** A JavaScript Date stays one. */
function dateMethod(value, name) {
  return (...values) => {
    const result = DATE[name](dateFrom(value), ...values);
    return value instanceof Date && result instanceof DateTime && name !== "toDateTime" ? result.toJSDate() : result;
  };
}

function $$method(value, name) {
  const type = typeOf(value);
  const isOverridden = type === "date" || (type === "list" && name in LIST);
  if (!isOverridden && typeof value?.[name] === "function") return value[name].bind(value);
  if (name === "isEmpty" || name === "isNotEmpty") return () => (!value || isBlank(value)) === (name === "isEmpty");
  if (name === "toJsonString" && ["string", "list", "object"].includes(type)) return () => stringify(value);
  if (type === "date" && name in DATE) return dateMethod(value, name);
  const method = METHODS[type]?.[name];
  if (method) return (...values) => method(value, ...values);
  if (isNullish(value)) refuse(`${name}() cannot be used on ${type}`, `Check the path, or write ?.${name}().`);
  const use = `${name}() on ${type === "object" ? "an" : "a"} ${type}`;
  return LEFT_OUT[type]?.includes(name) ? unsupported(use) : refuse(`there is no ${use}`, "Check the value's type.");
}
