// The common part of Luxon's DateTime. Time zones come from Python.

const FIELDS = ["year", "month", "day", "hour", "minute", "second", "millisecond"];
const FIRST = { month: 1, day: 1, hour: 0, minute: 0, second: 0, millisecond: 0 };
const LAST = { month: 12, day: 31, hour: 24, minute: 59, second: 59, millisecond: 999 };

function fixedOffset(zone) {
  if (zone === "UTC") return 0;
  const match = /^(?:utc|gmt)(?:([+-])(\d\d?)(?::(\d\d))?)?$/i.exec(zone);
  return match && (match[1] === "-" ? -1 : 1) * (60 * (match[2] ?? 0) + Number(match[3] ?? 0));
}

function zoneNamed(zone) {
  if (isObject(zone)) return zone.name;
  if (isNullish(zone) || zone === "default") return request.variables.timezone;
  const offset = typeof zone === "number" ? zone : /^(local|system)$/i.test(zone) ? 0 : fixedOffset(zone);
  return offset === null ? String(zone) : `UTC${offset ? offsetText(offset, "Z") : ""}`;
}

const offsetAt = (zone, time) => fixedOffset(zone) ?? python("zone", zone, time)?.[0] ?? NaN;
const daysIn = (year, month) => new Date(wallTime({ ...FIRST, year, month: month + 1, day: 0 })).getUTCDate();

/** The fields as if they were UTC. A field beyond its range carries over. */
function wallTime({ year, month, day, hour, minute, second, millisecond }) {
  return new Date(0).setUTCFullYear(year, month - 1, day) + ((hour * 60 + minute) * 60 + second) * 1000 + millisecond;
}

/** A time that the clocks skip moves forward; one that they repeat keeps the `preferred` offset if it can. */
function atWallTime(wall, zone, preferred) {
  const fits = (offset) => offsetAt(zone, wall - offset * MINUTE) === offset;
  if (preferred !== undefined && fits(preferred)) return new DateTime(wall - preferred * MINUTE, zone);
  const before = offsetAt(zone, wall - DAY);
  const offset = [before, offsetAt(zone, wall + DAY)].find(fits) ?? before;
  return new DateTime(wall - offset * MINUTE, zone);
}

function singular(values) {
  const given = Object.entries(values).filter(([, value]) => !isNullish(value));
  const fields = given.map(([name, value]) => [name.toLowerCase().replace(/s$/, ""), Number(value)]);
  const other = fields.find(([name]) => !FIELDS.includes(name) && name !== "weekday");
  return other ? unsupported(`The date field ${other[0]}`) : Object.fromEntries(fields);
}

function checkLocale(locale) {
  if (locale && !/^en(-US)?$/i.test(locale)) unsupported(`The locale ${locale}`);
}

function parsed(found, options = {}) {
  if (!found) return new DateTime(NaN, "UTC");
  const { zone, ...fields } = found;
  const date = DateTime.fromObject(fields, { ...options, zone: zone ?? options.zone });
  return options.setZone ? date : date.setZone(options.zone);
}

class DateTime {
  #time;
  #wall;
  #zone;

  constructor(time, zone) {
    this.#zone = zoneNamed(zone);
    this.#wall = new Date(time + offsetAt(this.#zone, time) * MINUTE);
    this.#time = Number.isNaN(this.#wall.getTime()) ? NaN : time;
  }

  static now = () => new DateTime(Date.now());
  static fromMillis(time, options) {
    if (typeof time !== "number") throw new Error(`A number is required, but this is a ${typeof time}`);
    return new DateTime(time, options?.zone);
  }
  static fromSeconds = (time, options) => DateTime.fromMillis(typeof time === "number" ? time * 1000 : time, options);
  static fromJSDate = (date, options) => new DateTime(date instanceof Date ? date.getTime() : NaN, options?.zone);
  static fromISO = (text, options) => parsed(fieldsByStandard(text, ISO), options);
  static fromSQL = (text, options) => parsed(fieldsByStandard(text, SQL), options);
  static fromRFC2822 = (text, options) => parsed(fieldsByHeader(text), options);
  static fromHTTP = DateTime.fromRFC2822;
  static fromFormat(text, pattern, options) {
    checkLocale(options?.locale);
    return parsed(fieldsByFormat(text, pattern), options);
  }
  static isDateTime = (value) => value instanceof DateTime;
  static min = (...dates) => dates.reduce((best, date) => (date < best ? date : best));
  static max = (...dates) => dates.reduce((best, date) => (date > best ? date : best));
  static utc = (...values) => DateTime.local(...values, { zone: "UTC" });

  static local(...values) {
    const options = isObject(values.at(-1)) ? values.pop() : {};
    return DateTime.fromObject(Object.fromEntries(values.map((value, index) => [FIELDS[index], value])), options);
  }

  /** Fields above the largest given one are today's, and those below it start at their lowest. */
  static fromObject(values = {}, options = {}) {
    checkLocale(options.locale);
    const [given, now] = [singular(values), new DateTime(Date.now(), options.zone)];
    if ("weekday" in given) unsupported("DateTime.fromObject with a weekday");
    const largest = FIELDS.findIndex((name) => name in given);
    const unset = (name, index) => (largest < 0 || index < largest ? now[name] : FIRST[name]);
    const fields = Object.fromEntries(FIELDS.map((name, index) => [name, given[name] ?? unset(name, index)]));
    const last = { ...LAST, day: daysIn(fields.year, fields.month), hour: fields.minute || fields.second ? 23 : 24 };
    const fits = Object.keys(last).every((name) => fields[name] >= FIRST[name] && fields[name] <= last[name]);
    return fits ? atWallTime(wallTime(fields), now.#zone, now.offset) : new DateTime(NaN, "UTC");
  }

  get isValid() { return !Number.isNaN(this.#time); }
  get zoneName() { return this.isValid ? this.#zone : null; }
  get zone() { return { name: this.zoneName }; }
  get ts() { return this.#time; }
  get offset() { return (this.#wall - this.#time) / MINUTE; }
  get isInDST() { return fixedOffset(this.#zone) === null && python("zone", this.#zone, this.#time)[1]; }
  get year() { return this.#wall.getUTCFullYear(); }
  get quarter() { return Math.ceil(this.month / 3); }
  get month() { return this.#wall.getUTCMonth() + 1; }
  get day() { return this.#wall.getUTCDate(); }
  get hour() { return this.#wall.getUTCHours(); }
  get minute() { return this.#wall.getUTCMinutes(); }
  get second() { return this.#wall.getUTCSeconds(); }
  get millisecond() { return this.#wall.getUTCMilliseconds(); }
  get weekday() { return ((this.#wall.getUTCDay() + 6) % 7) + 1; }
  get ordinal() { return Math.floor((this.#wall - wallTime({ ...FIRST, year: this.year })) / DAY) + 1; }
  get weekYear() { return this.#thursday.year; }
  get weekNumber() { return Math.ceil(this.#thursday.ordinal / 7); }
  get monthLong() { return this.toFormat("MMMM"); }
  get monthShort() { return this.toFormat("MMM"); }
  get weekdayLong() { return this.toFormat("EEEE"); }
  get weekdayShort() { return this.toFormat("EEE"); }
  get daysInMonth() { return daysIn(this.year, this.month); }
  get daysInYear() { return this.isInLeapYear ? 366 : 365; }
  get isInLeapYear() { return daysIn(this.year, 2) === 29; }
  get isWeekend() { return this.weekday > 5; }
  /** An ISO week belongs to the year of its Thursday. */
  get #thursday() { return new DateTime(+this.#wall + (4 - this.weekday) * DAY, "UTC"); }

  get(name) { return this[name]; }
  toUTC(offset = 0) { return this.setZone(offset); }
  toLocal() { return this.setZone(); }
  setLocale(locale) { return checkLocale(locale), this; }
  minus(duration) { return this.plus(Duration.fromDurationLike(duration).negate()); }
  endOf(unit) { return this.plus({ [unit]: 1 }).startOf(unit).minus(1); }
  diffNow(units) { return this.diff(DateTime.now(), units); }
  equals(other) { return +this === +other && this.zoneName === other.zoneName; }

  setZone(zone, { keepLocalTime } = {}) {
    return keepLocalTime ? atWallTime(+this.#wall, zoneNamed(zone)) : new DateTime(this.#time, zone);
  }

  set(values) {
    const { weekday, ...given } = singular(values);
    const fields = { ...this.toObject(), ...given };
    if (!("day" in given)) fields.day = Math.min(fields.day, daysIn(fields.year, fields.month));
    if (weekday !== undefined) fields.day += weekday - this.weekday;
    return atWallTime(wallTime(fields), this.#zone, this.offset);
  }

  /** Whole days and longer units move the calendar; the rest is elapsed time. */
  plus(duration) {
    const amounts = Duration.fromDurationLike(duration).toObject();
    const whole = (unit) => Math.trunc(amounts[unit] ?? 0);
    const month = this.month + whole("months") + 3 * whole("quarters");
    const year = this.year + whole("years");
    const day = Math.min(this.day, daysIn(year, month)) + whole("days") + 7 * whole("weeks");
    const moved = atWallTime(wallTime({ ...this.toObject(), year, month, day }), this.#zone, this.offset);
    const elapsed = (unit) => (amounts[unit] - (LENGTHS[unit] < DAY ? 0 : whole(unit))) * LENGTHS[unit];
    const rest = sum(Object.keys(amounts).map(elapsed));
    return rest === 0 ? moved : new DateTime(+moved + rest, this.#zone);
  }

  startOf(name) {
    const unit = unitOf(name).slice(0, -1);
    if (unit === "week") return this.set({ weekday: 1 }).startOf("day");
    if (unit === "quarter") return this.set({ month: this.quarter * 3 - 2 }).startOf("month");
    return this.set(Object.fromEntries(FIELDS.slice(FIELDS.indexOf(unit) + 1).map((one) => [one, FIRST[one]])));
  }

  hasSame(other, unit) {
    const local = this.setZone(other.zoneName, { keepLocalTime: true });
    return local.startOf(unit) <= other && other <= local.endOf(unit);
  }

  diff(other, names = "milliseconds") {
    if (other > this) return other.diff(this, names).negate();
    const units = UNITS.filter((unit) => [names].flat().map(unitOf).includes(unit));
    if (!this.isValid || !other.isValid) return Duration.invalid();
    const [calendar, clock] = [units.filter((one) => LENGTHS[one] >= DAY), units.filter((one) => LENGTHS[one] < DAY)];
    const values = {};
    const after = (unit, amount) => other.plus({ ...values, [unit]: amount });
    for (const unit of calendar) {
      let amount = Math.floor((this - other.plus(values)) / LENGTHS[unit]) + 1;
      while (amount > 0 && after(unit, amount) > this) amount--;
      values[unit] = amount;
    }
    const reached = other.plus(values);
    const rest = Duration.fromMillis(this - reached);
    if (clock.length) return new Duration({ ...values, ...rest.shiftTo(...clock).toObject() });
    const last = calendar.at(-1);
    values[last] += (this - reached) / (after(last, values[last] + 1) - reached);
    return new Duration(values);
  }

  toFormat(pattern, options) {
    checkLocale(options?.locale);
    return this.isValid ? formatted(this, pattern) : "Invalid DateTime";
  }

  toISODate({ format } = {}) {
    return this.isValid ? this.toFormat(format === "basic" ? "yyyyMMdd" : "yyyy-MM-dd") : null;
  }

  toISOTime({ suppressMilliseconds, suppressSeconds, includeOffset = true, format, ...others } = {}) {
    Object.keys(others).forEach((name) => unsupported(`The option ${name} of toISO`));
    const seconds = this.second || this.millisecond || !suppressSeconds ? ":ss" : "";
    const fraction = seconds && (this.millisecond || !suppressMilliseconds) ? ".SSS" : "";
    const offset = includeOffset ? (this.#zone === "UTC" ? "'Z'" : "ZZ") : "";
    const text = this.toFormat(`HH:mm${seconds}${fraction}${offset}`);
    return this.isValid ? (format === "basic" ? text.replaceAll(":", "") : text) : null;
  }

  toISO(options) { return this.isValid ? `${this.toISODate(options)}T${this.toISOTime(options)}` : null; }
  toSQLDate() { return this.toISODate(); }
  toSQL() { return this.toFormat(`yyyy-MM-dd HH:mm:ss.SSS ${this.#zone === "UTC" ? "'Z'" : "ZZ"}`); }
  toRFC2822() { return this.toFormat("EEE, dd MMM yyyy HH:mm:ss ZZZ"); }
  toHTTP() { return this.toUTC().toFormat("EEE, dd MMM yyyy HH:mm:ss 'GMT'"); }
  toObject() { return Object.fromEntries(FIELDS.map((name) => [name, this[name]])); }
  toJSDate() { return new Date(this.#time); }
  toMillis() { return this.#time; }
  toSeconds() { return this.#time / 1000; }
  toUnixInteger() { return Math.floor(this.#time / 1000); }
  toJSON() { return this.toISO(); }
  toString() { return this.toISO() ?? "Invalid DateTime"; }
  valueOf() { return this.#time; }
}

markUnsupported(
  DateTime,
  "DateTime.",
  "buildFormatParser expandFormat fromFormatExplain fromFormatParser fromString fromStringExplain invalid " +
    "parseFormatForOpts",
);
markUnsupported(
  DateTime.prototype,
  "DateTime's ",
  "getPossibleOffsets invalidExplanation invalidReason isOffsetFixed localWeekNumber localWeekYear localWeekday " +
    "locale numberingSystem offsetNameLong offsetNameShort outputCalendar reconfigure resolvedLocaleOptions toBSON " +
    "toISOWeekDate toLocaleParts toRelative toRelativeCalendar toSQLTime until weeksInLocalWeekYear weeksInWeekYear",
);

/** Any usual spelling of a date. Its own offset is kept. */
function dateFrom(value) {
  if (value instanceof DateTime) return value;
  if (value instanceof Date) return DateTime.fromJSDate(value);
  const text = String(value).trim();
  for (const read of [DateTime.fromISO, DateTime.fromSQL, DateTime.fromRFC2822]) {
    const date = read(text, { setZone: true });
    if (date.isValid) return date;
  }
  const date = new DateTime(Date.parse(text));
  return date.isValid ? date : refuse(`${stringify(text.slice(0, 100))} is not a date`, "Give it in ISO 8601.");
}
