// Cards as elements. Each card on the table has one element for good, which slides between places.

import { make, set } from "./dom.js";
import { paced } from "./pace.js";
import { catalogue } from "./server.js";
import { capital, cardName, say } from "./text.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const monthOf = (card) => catalogue.cards[card].month;
export const kindOf = (card) => catalogue.cards[card].kind;

/** A picture of a card, or of the back for "back". */
export function picture(card) {
  const name = card === "back" ? "" : capital(cardName(card));
  return set(make("img.face"), {
    src: `/cards/${card}.png`,
    alt: name,
    title: name,
    draggable: false,
  });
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

/** Run `rearrange`, and slide each card from where it was. New cards come from `source`. */
export function sliding(rearrange, source) {
  const start = source?.getBoundingClientRect();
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
