// Every word on the page, in the chosen language.

import { $$ } from "./dom.js";
import { catalogue } from "./server.js";

const TAGS = { en: "en", zh: "zh-Hant" };
const load = async (name) => (await fetch(`/text/${name}.json`)).json();
const [en, zh] = await Promise.all([load("en"), load("zh")]);
const phrases = { en, zh };

let language =
  localStorage.language in TAGS
    ? localStorage.language
    : navigator.language.startsWith("zh")
      ? "zh"
      : "en";

export const hasPhrase = (key) => key in phrases[language];

/** A phrase with its {blanks} filled in. */
export function say(key, blanks = {}) {
  return (phrases[language][key] ?? key).replace(/\{(\w+)\}/g, (_, blank) => blanks[blank]);
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const signed = (value, digits = 0) => {
  const size = Math.abs(value).toFixed(digits);
  return (Number(size) === 0 ? "" : value > 0 ? "+" : "−") + size;
};
export const points = (count) => say(count === 1 ? "point" : "points", { count });
export const list = (items) => items.join(say("comma"));
export const cardName = (card) => catalogue.cards[card].name[language];
export const plantName = (month) => catalogue.cards[4 * month - 4].plant[language];
export const yakuName = (key) => capital(catalogue.yaku[key].name[language]);
export const yakuNote = (key) =>
  hasPhrase(`yaku.${key}`) ? say(`yaku.${key}`) : capital(catalogue.yaku[key].description);
export const agentName = (name) => (hasPhrase(`agent.${name}`) ? say(`agent.${name}`) : name);

export function switchLanguage() {
  localStorage.language = language = language === "en" ? "zh" : "en";
}

/** Fill in the phrases that the HTML names. */
export function translatePage() {
  document.documentElement.lang = TAGS[language];
  for (const element of $$("[data-text]")) element.textContent = say(element.dataset.text);
  for (const element of $$("[data-label]")) element.ariaLabel = say(element.dataset.label);
}
