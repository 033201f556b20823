// The only way in which the console makes elements. A string child is always a text node, never markup.

export const byId = (id) => document.getElementById(id);

let lastId = 0;
export const newId = () => `id-${++lastId}`;

/** `h("p.muted", {title}, "text")`. An attribute or child that is false, null or undefined is left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const button = (label, onclick, kind = "quiet", attributes = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);

/** Tells a screen reader. */
export function announce(text) {
  byId("announcer").textContent = text;
}

/** A row of radio buttons that looks like tabs, so that the browser supplies the arrow keys. */
export function switcher(label, choices, chosen, onChoose) {
  const name = newId();
  const choice = (text) =>
    h("label", {},
      h("input", { type: "radio", name, checked: text === chosen, onchange: () => onChoose(text) }),
      h("span", {}, text));
  return h("div.switcher", { role: "radiogroup", "aria-label": label }, choices.map(choice));
}

export function copyButton(source) {
  const element = button("Copy", async () => {
    // Browsers give a page the clipboard only over HTTPS or on loopback.
    const copied = await navigator.clipboard?.writeText(source.textContent).then(() => true, () => false);
    if (!copied) getSelection().selectAllChildren(source);
    announce((element.textContent = copied ? "Copied" : "Press Ctrl+C"));
    setTimeout(() => (element.textContent = "Copy"), 2000);
  });
  return element;
}

export function download(bytes, fileName) {
  // Never the file's own type: a blob of HTML would belong to this page's origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
