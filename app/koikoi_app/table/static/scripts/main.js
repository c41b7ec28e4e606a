// The flow of a match: send a request, show its frames one by one, and wait for the next choice.

import { translateCards } from "./cards.js";
import { focusChoice, listen } from "./controls.js";
import { $, $$, download, set } from "./dom.js";
import { openHelp } from "./help.js";
import { pace, pause, switchPace } from "./pace.js";
import { narrate, showAside, showHint, showPrompt, showRetry } from "./prompt.js";
import { showResult } from "./result.js";
import { ask, catalogue, hasRestarted, latestRevision, watchServer } from "./server.js";
import {
  checkSetup,
  openSetup,
  readSetup,
  refreshSetup,
  saveRules,
  setupRulebook,
  showSetupProblem,
} from "./setup.js";
import { clearField, offerCards, showTable } from "./table.js";
import { agentName, explain, say, serverSays, switchLanguage, translatePage } from "./text.js";
import { showYaku } from "./yaku.js";

// Milliseconds that each step of a move stays on show.
const HOLDS = { play: 1000, draw: 950, capture: 650, collect: 520, discard: 650, call: 1500 };

let state = { revision: null, match: null };
let running = null; // The exchange on show. A new match takes its place, and so ends it.
let noticeTimer;

function notify(text) {
  set($("#notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("#notice").hidden = true), 6000);
}

function showMatch() {
  const { match } = state;
  $("main").hidden = !match;
  if (!match?.result) $("#result").close();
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
      const reply = await request.catch((error) => current() && catchUp(error));
      if (!current()) return;
      if (reply.match?.table.round !== state.match?.table.round) clearField();
      if (reply.match?.keep_problem && !state.match?.keep_problem)
        notify(say("unkept", { problem: serverSays(reply.match.keep_problem) }));
      state = reply;
      // The opponent thinks while the frames are shown.
      request = state.match?.waiting === "opponent" && ask("advance", { revision: state.revision });
      if (request) request.catch(() => {}); // Reported when it is awaited.
      await showFrames(state, current);
      if (!current()) return;
      showMatch();
      if (request || state.match?.result) await pause(state.match.table.last_turn ? 550 : 1100);
    }
    if (current() && !$("#setup").open) turnToPerson(state.match);
  } catch (error) {
    if (current()) (state.match ? showRetry : notify)(explain(error));
  } finally {
    if (current()) [running, $("main").ariaBusy] = [null, "false"];
  }
}

function turnToPerson(match) {
  if (!match) openSetup(null);
  else if (match.result) showResult(match);
  else focusChoice(match.table.hand.length === match.rulebook.rules.hand_size);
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

/** The match has moved on without this page, which takes it up where it now stands. */
async function catchUp(error) {
  if (!error.stale) throw error;
  notify(say((await hasRestarted()) ? "restarted" : "stale"));
  return ask("state");
}

function send(path, body = {}) {
  if (!running) follow(ask(path, { ...body, revision: state.revision }));
}

async function hint() {
  const { revision } = state;
  const stillWanted = () => !running && revision === state.revision;
  showAside(say("ask.wait", { name: agentName(catalogue.adviser) }));
  try {
    const reply = await ask("hint", { revision });
    if (stillWanted()) showHint(reply);
  } catch (error) {
    if (!stillWanted()) return;
    if (error.stale) follow(Promise.reject(error));
    else showAside(explain(error));
  }
}

async function deal(event) {
  event.preventDefault();
  if (!checkSetup()) return;
  $("#deal").disabled = true;
  running = Symbol(); // Ends the exchange on show. A move that it has asked for is waited out.
  try {
    const reply = await ask("new", { ...readSetup(), revision: await latestRevision() });
    $("#setup").close();
    clearField();
    follow(Promise.resolve(reply));
  } catch (error) {
    showSetupProblem(error.stale ? say("stale_setup") : explain(error));
    follow(ask("state"));
  } finally {
    $("#deal").disabled = false;
  }
}

function carryOn() {
  $("#result").close();
  if (state.match.waiting === "nobody") openSetup(state.match);
  else send("advance");
}

async function downloadRecord() {
  try {
    download("koikoi-match.jsonl", (await ask("record", { revision: state.revision })).text);
  } catch (error) {
    $("#save-problem").textContent = explain(error);
  }
}

function resume() {
  refreshSetup();
  if (!running) follow(ask("state"));
}

function showWords() {
  translatePage();
  translateCards();
  refreshSetup();
  $("#pace").textContent = say(`pace.${pace}`);
  if (!running) showMatch();
}

const changing = (change) => () => {
  change();
  showWords();
};

const BUTTONS = {
  "new-match": () => openSetup(state.match),
  "open-help": () => openHelp((state.match ?? catalogue.first_choices).rulebook),
  "setup-help": async () => openHelp(await setupRulebook()),
  "save-rules": saveRules,
  language: changing(switchLanguage),
  "setup-language": changing(switchLanguage),
  pace: changing(switchPace),
  hint,
  "show-result": () => showResult(state.match),
  "carry-on": carryOn,
  "go-on": carryOn,
  "save-again": () => send("save"),
  "download-record": downloadRecord,
  retry: () => follow(ask("state")),
};

addEventListener("click", ({ target }) => BUTTONS[target.id]?.());
for (const button of $$("[data-close]"))
  button.addEventListener("click", () => button.closest("dialog").close());
$("#setup form").addEventListener("submit", deal);
listen((action) => send("move", { action }));
watchServer(resume);
showWords();
follow(ask("state"));
