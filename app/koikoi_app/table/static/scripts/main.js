// The flow of a match: send a request, show its frames one by one, and wait for the next choice.

import { focusChoice, listen } from "./controls.js";
import { $, $$, set } from "./dom.js";
import { openHelp } from "./help.js";
import { pace, pause, switchPace } from "./pace.js";
import { narrate, showAwaitingHint, showHint, showPrompt, showRetry } from "./prompt.js";
import { showResult } from "./result.js";
import { ask } from "./server.js";
import { openSetup, readSetup, translateSetup } from "./setup.js";
import { clearField, offerCards, showTable } from "./table.js";
import { say, switchLanguage, translatePage } from "./text.js";
import { showYaku } from "./yaku.js";

// Milliseconds that each step of a move stays on show.
const HOLDS = { play: 1000, draw: 950, capture: 650, collect: 520, discard: 650, call: 1500 };

let state = { revision: null, match: null };
let running = null; // The exchange on show. A new match takes its place, and so ends it.
let noticeTimer;

const explain = (error) => (error.unreachable ? say("unreachable") : error.message);

function notify(text) {
  set($("#notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("#notice").hidden = true), 6000);
}

function showMatch() {
  const { match } = state;
  $("main").hidden = !match;
  if (!match) return;
  showTable(match, match.table);
  showYaku(match, match.table);
  showPrompt(match);
  offerCards(match.table, match.actions);
}

/** Show a reply, then the opponent's moves, until the person is asked for something. */
async function follow(request) {
  const exchange = (running = Symbol());
  const current = () => running === exchange;
  $("main").ariaBusy = "true";
  try {
    while (request) {
      const reply = await request.catch(catchUp);
      if (!current()) return;
      if (reply.match?.table.round !== state.match?.table.round) clearField();
      state = reply;
      // The opponent thinks while the frames are shown.
      request = state.match?.waiting === "opponent" && ask("advance", { revision: state.revision });
      if (request) request.catch(() => {}); // Reported when it is awaited.
      await showFrames(state, current);
      if (!current()) return;
      showMatch();
      if (request || state.match?.result) await pause(state.match.table.last_turn ? 550 : 1100);
    }
    if (!current()) return;
    if (!state.match) openSetup(null);
    else if (!state.match.result) focusChoice();
    else if (!$("#setup").open) showResult(state.match);
  } catch (error) {
    if (current()) (state.match ? showRetry : notify)(explain(error));
  } finally {
    if (current()) [running, $("main").ariaBusy] = [null, "false"];
  }
}

async function showFrames({ match, frames }, current) {
  for (const { event, table } of frames) {
    if (event.kind === "play" && event.seat === 0) continue; // The person knows what they played.
    if (!current()) return;
    showTable(match, table, event);
    narrate(match, event);
    await pause(HOLDS[event.kind]);
  }
}

/** Another tab has moved on, so this one takes up the match where it now stands. */
function catchUp(error) {
  if (!error.stale) throw error;
  notify(say("stale"));
  return ask("state");
}

function send(path, body = {}) {
  if (!running) follow(ask(path, { ...body, revision: state.revision }));
}

async function hint() {
  const { revision } = state;
  const stillWanted = () => !running && revision === state.revision;
  showAwaitingHint();
  try {
    const reply = await ask("hint", { revision });
    if (stillWanted()) showHint(reply);
  } catch (error) {
    if (stillWanted()) follow(Promise.reject(error));
  }
}

async function deal(event) {
  event.preventDefault();
  $("#deal").disabled = true;
  try {
    const reply = await ask("new", { ...readSetup(), revision: state.revision });
    $("#setup").close();
    clearField();
    follow(Promise.resolve(reply));
  } catch (error) {
    $("#setup-problem").textContent = error.stale ? say("stale_setup") : explain(error);
    if (error.stale) follow(ask("state"));
  } finally {
    $("#deal").disabled = false;
  }
}

function carryOn() {
  $("#result").close();
  if (state.match.waiting === "nobody") openSetup(state.match);
  else send("advance");
}

function showWords() {
  translatePage();
  translateSetup();
  $("#pace").textContent = say(`pace.${pace}`);
  if (!running) showMatch();
}

const changing = (change) => () => {
  change();
  showWords();
};

const BUTTONS = {
  "new-match": () => openSetup(state.match),
  "open-help": openHelp,
  "setup-help": openHelp,
  language: changing(switchLanguage),
  "setup-language": changing(switchLanguage),
  pace: changing(switchPace),
  hint,
  "show-result": () => showResult(state.match),
  "carry-on": carryOn,
  "go-on": carryOn,
  retry: () => follow(ask("state")),
};

addEventListener("click", ({ target }) => BUTTONS[target.id]?.());
for (const button of $$("[data-close]"))
  button.addEventListener("click", () => button.closest("dialog").close());
$("#setup form").addEventListener("submit", deal);
listen((action) => send("move", { action }));
showWords();
follow(ask("state"));
