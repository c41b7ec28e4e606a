// Every word on the page, in the chosen language.

import { $$, urlOf } from "./dom.js";
import { catalogue } from "./server.js";

const TAGS = { en: "en", zh: "zh-Hant" };
const load = async (name) => (await fetch(urlOf(`/text/${name}.json`))).json();
const [phrases, messages] = await Promise.all(
  ["", "-messages"].map(async (kind) => ({
    en: await load(`en${kind}`),
    zh: await load(`zh${kind}`),
  })),
);

export let language =
  localStorage.language in TAGS
    ? localStorage.language
    : navigator.language.startsWith("zh")
      ? "zh"
      : "en";

const BLANK = /\{(\w+)\}/g;
const BEFORE_A_UNIT = /(?<=\d) (?=points?\b|[分張次])/g;

export const phraseOr = (key, otherwise) => phrases[language][key] ?? otherwise;

/** A phrase with its {blanks} filled in. No line breaks between a number and its unit. */
export const say = (key, blanks = {}) =>
  phraseOr(key, key)
    .replace(BLANK, (_, blank) => blanks[blank])
    .replace(BEFORE_A_UNIT, "\u00a0");

/** The server speaks to programmers. A message of a known pattern is put in the page's words. */
function translated(message) {
  for (const [english, phrase] of Object.entries(messages[language])) {
    const pattern = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(BLANK, "(?<$1>.+)");
    const found = message.match(`^${pattern}$`);
    if (found) return phrase.replace(BLANK, (_, blank) => translatedPart(blank, found.groups));
  }
  return null;
}

function translatedPart(blank, { [blank]: part }) {
  const row = blank === "yaku" && catalogue.yaku[part];
  return row ? yakuName(row) : (translated(part) ?? part);
}

export const serverSays = (message) => translated(message) ?? say("server_says", { message });
export const explain = (error) =>
  error.unreachable ? say("unreachable") : serverSays(error.message);

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const signed = (value, digits = 0) => {
  const size = Math.abs(value).toFixed(digits);
  return (Number(size) === 0 ? "" : value > 0 ? "+" : "−") + size;
};
export const points = (count) => say(count === 1 ? "point" : "points", { count });
export const list = (items) => items.join(say("comma"));
export const cardName = (card) => catalogue.cards[card].name[language];
export const plantName = (month) => catalogue.cards[4 * month - 4].plant[language];
export const yakuName = (row) => capital(row.name[language]);
export const agentName = (name) => phraseOr(`agent.${name}`, name);
/** Seat 0 is the one whose hand is shown. A replay has its own `names`. */
export const seatName = (match, seat) =>
  match.names?.[seat] ?? (seat ? agentName(match.opponent) : say("you"));
/** An option's label, or what one of its choices means: in English, as the server declares. */
export const optionMeaning = (key, choice) =>
  choice
    ? phraseOr(`option.${key}.${choice}`, catalogue.options[key].meanings[choice])
    : say(`option.${key}`);

export const factorName = (factor) => say(`factor.${factor.cause}`, factor);
export const factorSign = ({ times, plus }) => (plus ? `+${plus}` : `×${times}`);

export function switchLanguage() {
  localStorage.language = language = language === "en" ? "zh" : "en";
}

/** Fill in the phrases that the HTML names. */
export function translatePage() {
  document.documentElement.lang = TAGS[language];
  for (const element of $$("[data-text]")) element.textContent = say(element.dataset.text);
  for (const element of $$("[data-label]")) element.ariaLabel = say(element.dataset.label);
}
