// Small views that several panels use.

import { h } from "./dom.js";

const TONES = {
  good: ["completed", "succeeded", "done", "delivered"],
  busy: ["sending", "submitted", "working", "queued", "running"],
  asking: ["input-required", "auth-required"],
  bad: ["failed", "rejected", "error"],
};
const MOST_COLOURED = 50_000;
const MOST_SHOWN = 1_000_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*"(?::)?|-?\d[\d.e+-]*|true|false|null)/;

export const toneOf = (state) => Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";

export const stateBadge = (state) => h("span.badge.state", { "data-tone": toneOf(state) }, state);

export function jsonView(value) {
  const text = JSON.stringify(value, null, 2);
  const kindOf = (token) => (token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "atom");
  const colour = (piece, index) => (index % 2 ? h(`span.${kindOf(piece)}`, {}, piece) : piece);
  const rest = text.length > MOST_SHOWN && `\n… and ${text.length - MOST_SHOWN} more characters`;
  const content = text.length > MOST_COLOURED ? [text.slice(0, MOST_SHOWN), rest] : text.split(JSON_TOKEN).map(colour);
  return h("pre.json", { tabindex: 0 }, content);
}

/** A fold whose content is made when it is first opened. */
export function lazyFold(title, build) {
  const element = h("details.fold", {}, h("summary", {}, title));
  element.addEventListener("toggle", () => element.append(build()), { once: true });
  return element;
}

/** A cause and its remedy. */
export function notice(tone, title, cause, remedy) {
  return h("div.notice", { "data-tone": tone }, h("strong", {}, title), h("p", {}, cause), remedy && h("p.remedy", {}, remedy));
}

export function errorView({ code, message, hint }) {
  const cause = hint && message.endsWith(hint) ? message.slice(0, -hint.length) : message;
  const element = notice("bad", typeof code === "string" ? code : "error", cause, hint);
  element.setAttribute("role", "alert");
  return element;
}
