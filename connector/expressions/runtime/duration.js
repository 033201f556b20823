// The common part of Luxon's Duration.

const MINUTE = 60_000;
const DAY = 86_400_000;
const LENGTHS = {
  years: 365 * DAY,
  quarters: 91 * DAY,
  months: 30 * DAY,
  weeks: 7 * DAY,
  days: DAY,
  hours: 60 * MINUTE,
  minutes: MINUTE,
  seconds: 1000,
  milliseconds: 1,
};
const UNITS = Object.keys(LENGTHS);
// Between these units, the rate is not the one that their lengths in days would give.
const RATES = { years: { quarters: 4, months: 12, weeks: 52 }, quarters: { months: 3 }, months: { weeks: 4 } };
const optionalAmount = (unit, letter) => `(?:(?<${unit}>\\d+(?:\\.\\d+)?)${letter})?`;
const amountsOf = (...units) => units.map((unit) => optionalAmount(unit, unit[0].toUpperCase())).join("");
const ISO_DURATION = new RegExp(
  `^P${amountsOf("years", "months", "weeks", "days")}(?:T${amountsOf("hours", "minutes", "seconds")})?$`,
);

const rate = (longer, shorter) => RATES[longer]?.[shorter] ?? LENGTHS[longer] / LENGTHS[shorter];
const padded = (number, width) => (number < 0 ? "-" : "") + String(Math.abs(number)).padStart(width, "0");

function unitOf(name) {
  const unit = String(name).toLowerCase().replace(/s?$/, "s");
  if (!UNITS.includes(unit)) throw new Error(`Invalid unit ${name}`);
  return unit;
}

/** Fills in a pattern whose tokens are runs of one letter. Quoted text, and a run that `fill` does not know, stay. */
function filled(pattern, fill) {
  return pattern.replace(/'([^']*)'?|([a-z])\2*/gi, (run, quoted) =>
    quoted === undefined ? (fill(run) ?? run) : quoted || "'",
  );
}

class Duration {
  #values;

  constructor(values) {
    this.#values = values;
  }

  static fromObject(amounts) {
    if (!isObject(amounts)) throw new Error(`Unknown duration argument ${amounts}`);
    const given = Object.entries(amounts).filter(([, amount]) => !isNullish(amount));
    if (given.some(([, amount]) => amount === "" || !Number.isFinite(Number(amount)))) {
      throw new Error("Invalid unit value");
    }
    return new Duration(Object.fromEntries(given.map(([unit, amount]) => [unitOf(unit), Number(amount)])));
  }

  static fromDurationLike(value) {
    if (value instanceof Duration) return value;
    return typeof value === "number" ? Duration.fromMillis(value) : Duration.fromObject(value);
  }

  static fromISO(text) {
    const found = ISO_DURATION.exec(text)?.groups;
    if (!found) return Duration.invalid();
    const [seconds, fraction] = found.seconds?.split(".") ?? [];
    return Duration.fromObject({ ...found, seconds, milliseconds: fraction && fractionOf(fraction) });
  }

  static invalid = () => new Duration(Object.fromEntries(UNITS.map((unit) => [unit, NaN])));
  static fromMillis = (milliseconds) => Duration.fromObject({ milliseconds });
  static isDuration = (value) => value instanceof Duration;

  get isValid() {
    return !Object.values(this.#values).some(Number.isNaN);
  }

  get values() {
    return this.toObject();
  }

  get(unit) {
    return this.#values[unitOf(unit)] ?? 0;
  }

  as(unit) {
    const target = unitOf(unit);
    const inTarget = ([from, amount]) =>
      LENGTHS[from] >= LENGTHS[target] ? amount * rate(from, target) : amount / rate(target, from);
    return sum(Object.entries(this.#values).map(inTarget));
  }

  shiftTo(...names) {
    const units = UNITS.filter((unit) => names.map(unitOf).includes(unit));
    const values = {};
    let rest = this;
    for (const unit of units) {
      const amount = rest.as(unit);
      values[unit] = unit === units.at(-1) ? amount : Math.trunc(amount) + 0;
      rest = rest.minus({ [unit]: values[unit] });
    }
    return new Duration(values);
  }

  plus(other) {
    const values = this.toObject();
    for (const [unit, amount] of Object.entries(Duration.fromDurationLike(other).toObject())) {
      values[unit] = (values[unit] ?? 0) + amount;
    }
    return new Duration(values);
  }

  minus(other) {
    return this.plus(Duration.fromDurationLike(other).negate());
  }

  negate() {
    return new Duration(Object.fromEntries(Object.entries(this.#values).map(([unit, amount]) => [unit, 0 - amount])));
  }

  toObject() {
    return { ...this.#values };
  }

  toMillis() {
    return this.as("milliseconds");
  }

  toFormat(pattern) {
    const units = { y: "years", M: "months", w: "weeks", d: "days", h: "hours", m: "minutes", s: "seconds" };
    units.S = "milliseconds";
    const used = [];
    filled(pattern, (run) => units[run[0]] && used.push(units[run[0]]));
    const shifted = this.shiftTo(...used);
    return filled(pattern, (run) => units[run[0]] && padded(Math.floor(shifted.get(units[run[0]])), run.length));
  }

  toISO() {
    if (!this.isValid) return null;
    const part = (amount, letter) => (amount ? amount + letter : "");
    const months = this.months + 3 * this.quarters;
    const seconds = Math.round(this.seconds * 1000 + this.milliseconds) / 1000;
    const date = part(this.years, "Y") + part(months, "M") + part(this.weeks, "W") + part(this.days, "D");
    const time = part(this.hours, "H") + part(this.minutes, "M") + part(seconds, "S");
    return date || time ? `P${date}${time && "T"}${time}` : "PT0S";
  }

  toJSON() {
    return this.toISO();
  }

  toString() {
    return this.toISO();
  }

  valueOf() {
    return this.toMillis();
  }
}

for (const unit of UNITS) {
  Object.defineProperty(Duration.prototype, unit, {
    get() {
      return this.get(unit);
    },
  });
}
markUnsupported(Duration, "Duration.", "fromISOTime");
markUnsupported(
  Duration.prototype,
  "Duration's ",
  "equals invalidExplanation invalidReason locale mapUnits normalize numberingSystem reconfigure removeZeros rescale " +
    "set shiftToAll toHuman toISOTime",
);
