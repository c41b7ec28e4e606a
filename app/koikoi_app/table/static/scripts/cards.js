// Cards as elements. Each card on the table has one element for good, which slides between places.

import { $$, make, set, urlOf } from "./dom.js";
import { paced } from "./pace.js";
import { catalogue } from "./server.js";
import { capital, cardName, language, say } from "./text.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const monthOf = (card) => catalogue.cards[card].month;
export const kindOf = (card) => catalogue.cards[card].kind;

/** Some cards, or else all, as pairs of a month and its cards. */
export function months(cards = [...catalogue.cards.keys()]) {
  const inMonth = (month) => [month, cards.filter((card) => monthOf(card) === month)];
  return [...new Set(cards.map(monthOf))].map(inMonth);
}

const source = (card) =>
  urlOf(`/cards/${card}.png${language === "en" ? "" : `?language=${language}`}`);

/** A picture of a card, or of the back for "back". */
export function picture(card) {
  const name = card === "back" ? "" : capital(cardName(card));
  const image = make("img.face");
  image.dataset.face = card;
  return set(image, { src: source(card), alt: name, title: name, draggable: false });
}

/** A faint picture of the card that a wild cup stands for. */
export function ghost(card) {
  const title = say("stands_for", { card: cardName(card) });
  return set(picture(card), { className: "face ghost", alt: title, title });
}

// All 48 are fetched at the start, so that none arrives late when it is turned up.
const elements = catalogue.cards.map((_, card) => {
  const element = make(
    "button.card",
    set(picture(card), { alt: "", title: "" }),
    make("span.worth"),
  );
  element.dataset.card = card;
  return element;
});

export const elementOf = (card) => elements[card];

/** Label every card in the chosen language, those off the table too. A broken one loads again. */
export function translateCards() {
  for (const image of [...$$(".face"), ...elements.map((element) => element.firstChild)])
    image.src = source(image.dataset.face);
}

/** A card's element with every mark of its last place taken off. */
export function plainCard(card) {
  const element = elements[card];
  const label = say("card", {
    name: capital(cardName(card)),
    month: monthOf(card),
    kind: say(`kind.${kindOf(card)}`),
  });
  delete element.dataset.action;
  element.lastChild.textContent = "";
  return set(element, {
    className: "card",
    tabIndex: -1,
    ariaDisabled: "true",
    ariaLabel: label,
    title: label,
  });
}

/** Run `rearrange`, and slide each card from where it was. New cards come from `origin`. */
export function sliding(rearrange, origin) {
  const start = origin?.getBoundingClientRect();
  const before = elements.map((element) =>
    element.isConnected ? element.getBoundingClientRect() : start,
  );
  rearrange();
  if (calm.matches) return;
  for (const element of elements)
    element.getAnimations().forEach((animation) => animation.cancel());
  const after = elements.map((element) => element.getBoundingClientRect());
  elements.forEach((element, card) => {
    const [from, to] = [before[card], after[card]];
    if (!from?.width || !to.width) return;
    const [x, y] = [from.left - to.left, from.top - to.top];
    if (Math.hypot(x, y) < 1) return;
    const zIndex = Math.hypot(x, y) > to.width ? 5 : "auto";
    element.animate(
      [
        { transform: `translate(${x}px, ${y}px) scale(${from.width / to.width})`, zIndex },
        { transform: "none", zIndex },
      ],
      { duration: paced(420), easing: "cubic-bezier(.3, .7, .3, 1)" },
    );
  });
}
