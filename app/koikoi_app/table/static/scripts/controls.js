// Choosing an action by mouse, finger or keyboard.

import { $, $$ } from "./dom.js";
import { ignoreSecondPresses } from "./presses.js";
import { showSelected } from "./prompt.js";
import { lightMatches } from "./table.js";

const SHORTCUTS = {
  h: "#hint",
  s: '[data-action="48"]',
  k: '[data-action="49"]',
  n: "#new-match",
  "?": "#open-help",
};
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

let pointer = "mouse"; // What was used last: a pointer type, or "keyboard".

/** Someone who plays by keyboard finds the first choice in focus, but not in a new hand. */
export function focusChoice(newHand) {
  if (newHand) $("#ask").focus({ preventScroll: true });
  else if (pointer === "keyboard" && !$("dialog[open]")) $("[data-action]")?.focus();
}

export function listen(choose) {
  ignoreSecondPresses();
  addEventListener("pointerdown", (event) => (pointer = event.pointerType));
  for (const type of ["pointerover", "focusin"]) $("#table").addEventListener(type, preview);
  addEventListener("keydown", press);
  $("#table").addEventListener("click", ({ target }) => {
    const element = target.closest("[data-action]");
    if (!element) return;
    const action = Number(element.dataset.action);
    // A finger cannot hover, so its first tap only shows what the card would capture.
    if (pointer === "touch" && element.matches("#hand .card:not(.selected)")) {
      $(".selected")?.classList.remove("selected");
      element.classList.add("selected");
      lightMatches(action);
      showSelected(action);
    } else {
      choose(action);
    }
  });
}

function preview({ target }) {
  if (!$("#hand [data-action]")) return;
  const element = target.closest("#hand .card") ?? $(".selected");
  lightMatches(element && Number(element.dataset.card));
}

function press(event) {
  pointer = "keyboard";
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  const choices = $$("[data-action]");
  if (event.key in ARROWS && choices.length) {
    const place = choices.indexOf(document.activeElement);
    choices.at(place < 0 ? 0 : (place + ARROWS[event.key]) % choices.length).focus();
  } else if (/^[1-8]$/.test(event.key)) {
    choices[event.key - 1]?.focus();
  } else if (event.key.toLowerCase() in SHORTCUTS && !event.repeat) {
    $(SHORTCUTS[event.key.toLowerCase()])?.click();
  } else {
    return;
  }
  event.preventDefault();
}
