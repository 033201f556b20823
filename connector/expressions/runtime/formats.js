// Dates as text and from text, with Luxon's tokens, in English.

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const NUMBERS = {
  y: "year",
  M: "month",
  L: "month",
  d: "day",
  H: "hour",
  m: "minute",
  s: "second",
  S: "millisecond",
  o: "ordinal",
  q: "quarter",
  W: "weekNumber",
  k: "weekYear",
  c: "weekday",
  E: "weekday",
};
const NUMBER_TOKEN = /^(y|yy|yyyy|yyyyyy|kk|kkkk|([MLdHmsqW])\2?|S|SSS|o|ooo|c|E)$/;
const NAME_TOKEN = /^([MLcE])\1{2,4}$/;
const MACROS = {
  D: "M/d/y",
  DD: "MMM d, y",
  DDD: "MMMM d, y",
  DDDD: "EEEE, MMMM d, y",
  t: "h:mm a",
  tt: "h:mm:ss a",
  T: "HH:mm",
  TT: "HH:mm:ss",
  f: "D, t",
  ff: "DD, t",
  F: "D, tt",
  FF: "DD, tt",
};
const UNSUPPORTED_TOKEN = /^(([tTfF])\2{2,3}|ZZZZZ?|G|GG|GGGGG|nn?|ii|iiii)$/;

function offsetText(minutes, style) {
  const [sign, hours, rest] = [minutes < 0 ? "-" : "+", Math.trunc(Math.abs(minutes) / 60), Math.abs(minutes) % 60];
  if (style === "Z") return sign + hours + (rest ? `:${Math.trunc(rest)}` : "");
  return sign + padded(hours, 2) + (style === "ZZ" ? ":" : "") + padded(Math.trunc(rest), 2);
}

function namesFor(token) {
  const names = NUMBERS[token[0]] === "month" ? MONTHS : WEEKDAYS;
  return names.map((name) => name.slice(0, { 3: 3, 5: 1 }[token.length]));
}

function formatted(date, pattern) {
  return filled(pattern, (token) => {
    const number = date[NUMBERS[token[0]]];
    if (NUMBER_TOKEN.test(token)) return padded(/^(yy|kk)$/.test(token) ? number % 100 : number, token.length);
    if (NAME_TOKEN.test(token)) return namesFor(token)[number - 1];
    if (Object.hasOwn(MACROS, token)) return formatted(date, MACROS[token]);
    if (UNSUPPORTED_TOKEN.test(token)) unsupported(`The date token ${token}`);
    if (/^Z+$/.test(token)) return offsetText(date.offset, token);
    if (/^hh?$/.test(token)) return padded(date.hour % 12 || 12, token.length);
    if (/^u{1,3}$/.test(token)) return padded(date.millisecond, 3).slice(0, 4 - token.length);
    return { a: date.hour < 12 ? "AM" : "PM", z: date.zoneName, x: +date, X: date.toUnixInteger() }[token];
  });
}

const OFFSET = "Z|[+-]\\d\\d?(?::?\\d\\d)?";

function zoneOfOffset(text) {
  return text && (/^z$/i.test(text) ? "UTC" : `UTC${text.replace(/^([+-]\d\d)(\d\d)$/, "$1:$2")}`);
}

/** How to read a token: a regular expression, the field that it gives, and the conversion. */
function readerOf(token) {
  const field = NUMBERS[token[0]];
  if (token === "yy") return ["\\d{2}", "year", (text) => +text + (text > 60 ? 1900 : 2000)];
  if (NAME_TOKEN.test(token)) {
    const names = namesFor(token).map((name) => name.toLowerCase());
    return [names.join("|"), field, (text) => names.indexOf(text.toLowerCase()) + 1];
  }
  if (/^[yMLdHmsScE]/.test(token) && NUMBER_TOKEN.test(token)) {
    const widths = token.length > 1 ? token.length : `1,${{ y: 6, S: 3 }[token] ?? 2}`;
    return [`\\d{${widths}}`, field, Number];
  }
  if (/^hh?$/.test(token)) return [`\\d{${token.length},2}`, "hour", Number];
  if (/^Z{1,3}$/.test(token)) return [OFFSET, "zone", zoneOfOffset];
  if (token === "a") return ["am|pm", "meridiem", (text) => text.toLowerCase()];
  if (token === "z") return ["[a-z_+\\-/]+", "zone", String];
  if (token === "u") return ["\\d{1,9}", "millisecond", fractionOf];
  if (/^[oqWkDtfFuGn]|^TT|^ZZZZ/.test(token)) unsupported(`Reading the date token ${token}`);
}

const fractionOf = (digits) => Number(digits.padEnd(3, "0").slice(0, 3));
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The fields and zone in a text of this pattern, or null. */
function fieldsByFormat(text, pattern) {
  const readers = [];
  const source = pattern.replace(/'([^']*)'?|([a-z])\2*|[^]/gi, (run, quoted) => {
    const reader = quoted === undefined && readerOf(run);
    if (!reader) return escaped(quoted ?? run);
    readers.push(reader);
    return `(${reader[0]})`;
  });
  const match = new RegExp(`^${source}$`, "i").exec(text);
  if (!match) return null;
  const read = readers.map(([, field, convert], index) => [field, convert(match[index + 1])]);
  const { meridiem, weekday, ...fields } = Object.fromEntries(read);
  if (meridiem && fields.hour <= 12) fields.hour = (fields.hour % 12) + (meridiem === "pm" ? 12 : 0);
  return fields;
}

const TIME = `(\\d\\d)(?::?(\\d\\d)(?::?(\\d\\d)(?:[.,](\\d+))?)?)?`;
const ISO = `^(\\d{4})(?:-?(\\d\\d)(?:-?(\\d\\d))?)?(?:T${TIME}(${OFFSET})?)?$`;
const SQL = `^(\\d{4})-(\\d\\d)-(\\d\\d)(?: ${TIME} ?(${OFFSET})?)?$`;

function fieldsByStandard(text, standard) {
  if (/^\d{4}-?W\d\d|^\d{4}-\d{3}(T|$)|^\d\d:\d\d/.test(text)) unsupported("A week date, ordinal date or bare time");
  const match = new RegExp(standard, "i").exec(text);
  if (!match) return null;
  const [, year, month = 1, day = 1, hour = 0, minute = 0, second = 0, fraction = "", offset] = match;
  const time = { hour: +hour, minute: +minute, second: +second, millisecond: fractionOf(fraction) };
  return { year: +year, month: +month, day: +day, ...time, zone: zoneOfOffset(offset) };
}

/** As in mail and HTTP headers. */
function fieldsByHeader(text) {
  const zones = { UT: 0, GMT: 0, EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 };
  const plain = String(text)
    .replace(/^\w{3}, | \(\w+\)$/g, "")
    .replace(/[A-Z]{2,3}$/, (name) => (name in zones ? offsetText(zones[name] * 60, "ZZ") : name));
  return fieldsByFormat(plain, "d MMM yyyy HH:mm:ss ZZ") ?? fieldsByFormat(plain, "d MMM yyyy HH:mm ZZ");
}
