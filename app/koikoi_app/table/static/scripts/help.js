// The dialog that teaches the game and the deck.

import { picture } from "./cards.js";
import { $, fill, make } from "./dom.js";
import { capital, plantName, say } from "./text.js";

// Each step, with the cards that illustrate it.
const STEPS = { match: [28, 30], draw: ["back", 22], yaku: [36, 24, 20], decide: [8, 32] };

export function openHelp() {
  fill(
    $("#steps"),
    Object.entries(STEPS).map(([step, cards]) =>
      make(
        "li",
        make("div.example", cards.map(picture)),
        make("p", make("b", say(`help.${step}`)), say(`help.${step}.text`)),
      ),
    ),
  );
  fill(
    $("#deck"),
    Array.from({ length: 12 }, (_, place) =>
      make(
        "figure",
        make("figcaption", make("b", place + 1), " ", capital(plantName(place + 1))),
        make(
          "div",
          [0, 1, 2, 3].map((card) => picture(4 * place + card)),
        ),
      ),
    ),
  );
  $("#help").showModal();
}
