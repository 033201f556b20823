// The part of Node's Buffer that turns text into bytes and back.

const ENCODINGS = { utf8: "utf8", "utf-8": "utf8", latin1: "latin1", binary: "latin1", hex: "hex", base64: "base64" };

function recode(text, source, target) {
  const known = (name) => ENCODINGS[name.toLowerCase()] ?? unsupported(`The encoding ${name}`);
  return python("recode", text, known(source), known(target)) ?? refuse(`the text is not valid ${source}`);
}

class Buffer extends Uint8Array {
  static from(value, encoding = "utf8") {
    if (typeof value !== "string") return new Buffer(value?.type === "Buffer" ? value.data : value);
    const bytes = recode(value, encoding === "base64url" ? "base64" : encoding, "latin1");
    const buffer = new Buffer(bytes.length);
    for (let index = 0; index < bytes.length; index++) buffer[index] = bytes.charCodeAt(index);
    return buffer;
  }

  static concat(buffers) {
    const joined = new Buffer(sum(buffers.map((buffer) => buffer.length)));
    buffers.reduce((offset, buffer) => (joined.set(buffer, offset), offset + buffer.length), 0);
    return joined;
  }

  static alloc = (size) => new Buffer(size);
  static isBuffer = (value) => value instanceof Buffer;
  static byteLength = (value, encoding) => Buffer.from(value, encoding).length;

  toString(encoding = "utf8", start = 0, end = this.length) {
    if (encoding === "base64url") {
      return this.toString("base64", start, end).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    }
    const pieces = [];
    for (let from = start; from < end; from += 8192) {
      pieces.push(String.fromCharCode.apply(null, this.subarray(from, Math.min(from + 8192, end))));
    }
    return recode(pieces.join(""), "latin1", encoding);
  }

  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  }
}
