// An agent's files. Their names and types are the agent's own, so nothing is previewed in a way that could run.

import { button, download, h } from "./dom.js";

const MEDIA = [
  [/^image\/(png|jpeg|gif|webp|avif|bmp)$/, "img"],
  [/^audio\/[\w.-]+$/, "audio"],
  [/^video\/[\w.-]+$/, "video"],
];
const TEXTUAL = /^text\/|[/+](json|xml|yaml)$/;
const PREVIEW_BYTES = 20_000;

export function sizeText(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** `file` has `fileName`, `mimeType`, and base64 `data` or a `url`. */
export function fileView({ fileName, mimeType, data, url }) {
  const name = fileName || "file";
  const bytes = typeof data === "string" && bytesOf(data);
  const facts = [mimeType, bytes && sizeText(bytes.length)].filter(Boolean).join(" · ");
  return h("figure.file", {},
    h("figcaption", {},
      h("bdi", {}, name),
      h("small", {}, facts),
      bytes && button("Download", () => download(bytes, name), "quiet", { "aria-label": `Download ${name}` })),
    bytes ? preview(bytes, (mimeType ?? "").split(";")[0].trim().toLowerCase(), name) : link(url));
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

function preview(bytes, type, name) {
  const tag = MEDIA.find(([pattern]) => pattern.test(type))?.[1];
  if (tag) {
    const src = URL.createObjectURL(new Blob([bytes], { type }));
    return h(tag, tag === "img" ? { src, alt: name } : { src, controls: true });
  }
  if (!TEXTUAL.test(type)) return null;
  return h("pre", { tabindex: 0 }, new TextDecoder().decode(bytes.subarray(0, PREVIEW_BYTES)), bytes.length > PREVIEW_BYTES && "…");
}

const link = (url) =>
  h("p", {}, /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url) : url);
