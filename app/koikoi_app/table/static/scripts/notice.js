// A message over the table. Its words are a function, so that they follow the language.

import { $ } from "./dom.js";

let words = () => "";
let timer;

/** A `lasting` notice stays until the person closes it, moves or deals. */
export function notify(newWords, { lasting } = {}) {
  words = newWords;
  translateNotice();
  $("#notice").hidden = false;
  clearTimeout(timer);
  if (!lasting) timer = setTimeout(dismissNotice, 6000);
}

export function dismissNotice() {
  $("#notice").hidden = true;
}

export function translateNotice() {
  $("#notice p").textContent = words();
}
