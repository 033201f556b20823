// Files that the user attaches. They travel as the binaries of the call's one item.

import { button, fill, h } from "./dom.js";
import { changed } from "./fields.js";
import { sizeText } from "./files.js";

export const binaryName = (index) => (index ? `data_${index}` : "data");

/** Edits `files` in place. */
export function attachmentPicker(files) {
  const element = h("div.attachments");
  const edit = (change) => {
    change();
    draw();
    changed(element);
    attach.focus();
  };
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => {
    edit(() => files.push(...input.files));
    input.value = "";
  });
  const attach = button("Attach files", () => input.click(), "add");
  const chip = (file, index) =>
    h("span.chip", {}, h("bdi", {}, file.name), h("small", {}, sizeText(file.size)),
      button("×", () => edit(() => files.splice(index, 1)), "remove", { "aria-label": `Remove ${file.name}` }));
  const draw = () => fill(element, files.map(chip), attach, input);
  return draw();
}

/** Parameters that send every attached file: as the entry of `files` that names it says, or else after those entries. */
export function withAttachments(parameters, files) {
  if (!files.length) return parameters;
  const entries = parameters.files?.file;
  if (!entries) return { ...parameters, includeFiles: true };
  const named = entries.map((entry) => entry.binaryPropertyName ?? (entry.data || entry.url ? null : binaryName(0)));
  const others = files.map((_, index) => binaryName(index)).filter((name) => !named.includes(name));
  return { ...parameters, files: { file: [...entries, ...others.map((name) => ({ binaryPropertyName: name }))] } };
}

/** The body of the `execute` and `executions` routes. */
export async function bodyOf({ parameters, credential, files }) {
  const binaries = await Promise.all(files.map(async (file, index) => [
    binaryName(index),
    { data: await base64Of(file), fileName: file.name, mimeType: file.type || undefined },
  ]));
  return { parameters, credential, items: files.length ? [{ json: {}, binary: Object.fromEntries(binaries) }] : undefined };
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Attach it again.`));
    reader.readAsDataURL(file);
  });
}
