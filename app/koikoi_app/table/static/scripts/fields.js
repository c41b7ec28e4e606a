// The setup dialog's inputs, made from the types, ranges and choices that the server declares.

import { months, picture } from "./cards.js";
import { $, $$, make, set } from "./dom.js";
import { capital, optionMeaning, plantName, say } from "./text.js";

const checkbox = (checked) => set(make("input"), { type: "checkbox", checked });

export function field(name, title, value, { type, limits, choices }) {
  let input;
  if (choices?.length) {
    const options = choices.map(
      (choice) => new Option(capital(optionMeaning(name, choice)), choice),
    );
    input = set(make("select", options), { value });
  } else if (type === "bool") {
    input = checkbox(value);
  } else {
    const [min, max] = limits;
    input = set(make("input"), { type: "number", min, max, required: true, value });
  }
  return make("label", make("span", capital(title)), set(input, { name }));
}

/** A box for each card, and a button for each month that takes or leaves all four. */
export function deckField(deck) {
  return months().map(([month, cards]) => {
    const boxes = cards.map((card) =>
      make(
        "label",
        set(checkbox(deck.includes(card)), { name: "deck", value: card }),
        picture(card),
      ),
    );
    const title = make("button", make("b", month), " ", capital(plantName(month)));
    const figure = make("figure", set(title, { type: "button" }), make("div", boxes));
    title.addEventListener("click", () => {
      const checked = !$(":checked", figure);
      for (const input of $$("input", figure)) input.checked = checked;
      figure.dispatchEvent(new Event("input", { bubbles: true }));
    });
    return figure;
  });
}

export function valueOf({ type, checked, value }) {
  if (type === "checkbox") return checked;
  return type === "number" && value !== "" ? Number(value) : value;
}

/** What is wrong with a number, in the page's language rather than the browser's. */
export function problemOf({ labels, min, max }) {
  const field = $("span", labels[0]).firstChild.textContent;
  return say("setup.out_of_range", { field, min, max });
}
