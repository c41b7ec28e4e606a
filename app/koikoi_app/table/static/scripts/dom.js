// Building the page. Strings only ever become text nodes, so no name can be read as markup.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** `make("p.note", "text")`: an element with classes and children. Null and false are left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export const set = Object.assign;

/** A page that is one file holds what the server would have sent. */
export const urlOf = (path) => window.packedFiles?.[path] ?? path;

/** Hand some text to the browser, to save as a file. */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  set(make("a"), { href, download: name }).click();
}
