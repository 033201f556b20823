// The files of this folder are joined, in the order that worker.py lists, into the body of one function.

const { parse, stringify } = JSON;

/** The request being served: `{action, arguments, index, variables}`. */
let request;

/** An error that fails the expression. As in n8n, any other error only makes its value undefined. */
class Refusal extends Error {
  constructor(cause, hint = "Correct the expression.", code = "invalid_parameters") {
    super(cause);
    this.parts = [code, cause, hint];
  }
}

function refuse(cause, hint, code) {
  throw new Refusal(cause, hint, code);
}

function unsupported(name) {
  refuse(`${name} is not supported`, "Use plain JavaScript for it, or do this step in n8n.", "unsupported");
}

/** Makes each of these members of `target` an error that names it, where it would be a silent `undefined`. */
function markUnsupported(target, label, names) {
  for (const name of names.split(" ")) {
    Object.defineProperty(target, name, {
      configurable: true,
      get: () => unsupported(label + name),
      set(value) {
        Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
      },
    });
  }
  return target;
}

/** Calls the worker's Python. Returns undefined for invalid arguments. */
function python(service, ...values) {
  const { value, error } = parse(host(service, stringify(values)));
  return error ? refuse(error[1], error[2], error[0]) : value;
}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isNullish = (value) => value === null || value === undefined;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// Node names the zone, which here is always UTC.
const dateText = Date.prototype.toString;
Date.prototype.toString = function () {
  return dateText.call(this).replace(/GMT\+0000$/, "$& (Coordinated Universal Time)");
};

// The engine would compare code points, which puts "Z" before "a".
String.prototype.localeCompare = function (other, ...settings) {
  if (settings.some((setting) => !isNullish(setting) && !/^en\b/.test(setting))) {
    unsupported("localeCompare with a locale or options");
  }
  const keys = (text) => {
    const lower = text.normalize("NFD").toLowerCase();
    return [lower.replace(/\p{M}/gu, ""), lower, text.replace(/\p{Lu}/gu, "\uffff")];
  };
  const [left, right] = [keys(String(this)), keys(String(other))];
  const level = left.findIndex((key, index) => key !== right[index]);
  return level < 0 ? 0 : left[level] < right[level] ? -1 : 1;
};
