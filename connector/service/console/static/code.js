// The panel that shows the form's call as curl, Python or an n8n node.

import { hasToken } from "./api.js";
import { byId, copyButton, fill, h, switcher } from "./dom.js";
import { curl, n8n, python } from "./snippets.js";

const WRITERS = { curl, Python: python, n8n };
const N8N_NOTE = "Paste it on n8n's canvas, once the package from “a2a-connector export n8n” is installed.";

/** Gives the function that redraws it. */
export function codePanel(form) {
  let language = "curl";
  const text = h("pre", { tabindex: 0 });
  const note = h("p.help");
  const draw = () => {
    const call = form.call(true);
    const hasSecrets = JSON.stringify(call) !== JSON.stringify(form.call());
    text.textContent = WRITERS[language](call, { url: location.href, hasToken: hasToken() });
    note.textContent = [
      language === "n8n" && N8N_NOTE,
      language === "n8n" && call.credential && "Choose the credential there.",
      hasSecrets && "Your secrets are left out.",
    ].filter(Boolean).join(" ");
  };
  const choose = (chosen) => {
    language = chosen;
    draw();
  };
  const languages = switcher("Language", Object.keys(WRITERS), language, choose);
  fill(byId("code"), h("div.bar", {}, h("h2", {}, "Use this call"), languages, copyButton(text)), text, note);
  return draw;
}
