// The flow of a match: send a request, show its frames one by one, and wait for the next choice.

import { translateCards } from "./cards.js";
import { focusChoice, listen } from "./controls.js";
import { $, $$, download } from "./dom.js";
import { openHelp } from "./help.js";
import { dismissNotice, notify, translateNotice } from "./notice.js";
import { pace, pause, switchPace } from "./pace.js";
import { narrate, showAdvice, showHint, showPrompt, showRetry } from "./prompt.js";
import { showResult } from "./result.js";
import { ask, catalogue, latestState, pulse } from "./server.js";
import {
  checkSetup,
  explainRules,
  openSetup,
  readSetup,
  refreshSetup,
  saveRules,
  showRefusal,
  showSetupProblem,
} from "./setup.js";
import { clearField, offerCards, showTable } from "./table.js";
import { agentName, explain, say, serverSays, switchLanguage, translatePage } from "./text.js";
import { showYaku } from "./yaku.js";

// Milliseconds that each step of a move stays on show.
const HOLDS = { play: 1000, draw: 950, capture: 650, collect: 520, discard: 650, call: 1500 };
const PULSE_EVERY = 1000;

let state = { revision: null, match: null };
let running = null; // The exchange on show. A new match takes its place, and so ends it.

function showMatch() {
  const { match } = state;
  $("main").hidden = !match;
  refreshSetup(match);
  if (!match?.result) $("#result").close();
  if (!match) return;
  showTable(match, match.table);
  showYaku(match, match.table);
  showPrompt(match);
  offerCards(match.table, match.actions);
  if (state.hint) showHint(state.hint);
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
      takeUp(reply);
      request = state.match?.waiting === "opponent" && advance(); // It thinks during the frames.
      if (request) request.catch(() => {}); // Reported when it is awaited.
      await showFrames(state, current);
      if (!current()) return;
      showMatch();
      if (request || state.match?.result) await pause(state.match.table.last_turn ? 550 : 1100);
    }
    if (current() && !$("#setup").open) turnToPerson(state.match);
  } catch (error) {
    if (current() && state.match) showRetry(explain(error));
    else if (current()) notify(() => explain(error));
  } finally {
    if (current()) [running, $("main").ariaBusy] = [null, "false"];
  }
}

/** What the command line names and an unfinished match does not use, in a form to compare. */
const passedOver = (match) =>
  match?.passed_over?.length &&
  match.waiting !== "nobody" &&
  JSON.stringify([match.id, match.passed_over, match.next_choices]);

/** Make a reply the page's state, and tell what it holds besides moves. */
function takeUp(reply) {
  const [before, match] = [state.match, reply.match];
  const another = match?.id !== before?.id;
  state = reply;
  if (another || match?.table.round !== before?.table.round) clearField();
  if (another && $("#setup").open) notify(() => say("stale"));
  if (another) for (const dialog of $$("dialog[open]")) dialog.close();
  if (passedOver(before) && !passedOver(match)) dismissNotice();
  if (passedOver(match) && passedOver(match) !== passedOver(before)) {
    const named = () => match.passed_over.map((key) => say(`named.${key}`)).join(say("or"));
    notify(() => say("passed_over", { named: named() }), { lasting: true });
  }
  if (match?.keep_problem && !before?.keep_problem)
    notify(() => say("unkept", { problem: serverSays(match.keep_problem) }), { lasting: true });
}

const missed = (revision) => ask("since", { revision });

/** The opponent's next action, whether this tab or another is the first to ask for it. */
function advance() {
  const { revision } = state;
  return ask("advance", { revision }).catch((error) =>
    error.stale ? missed(revision) : Promise.reject(error),
  );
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
  const { restarted } = await pulse();
  notify(() => say(restarted ? "restarted" : "stale"));
  return ask("state");
}

function send(path, body = {}) {
  if (!running) follow(ask(path, { ...body, revision: state.revision }));
}

async function hint() {
  const { revision } = state;
  const stillWanted = () => !running && revision === state.revision;
  showAdvice(say("ask.wait", { name: agentName(catalogue.adviser) }));
  try {
    const reply = await ask("hint", { revision });
    if (stillWanted()) showHint((state.hint = reply));
  } catch (error) {
    if (!stillWanted()) return;
    if (error.stale) follow(Promise.reject(error));
    else showAdvice(explain(error));
  }
}

async function deal() {
  if (!checkSetup()) return;
  $("#deal").disabled = true;
  running = Symbol(); // Ends the exchange on show. A move that it has asked for is waited out.
  try {
    const latest = await latestState(); // A match that the person has not seen is not replaced.
    const { revision } = latest.match?.id === state.match?.id ? latest : state;
    const reply = await ask("new", { ...readSetup(), revision });
    $("#setup").close();
    dismissNotice();
    follow(Promise.resolve(reply));
  } catch (error) {
    if (error.stale) showSetupProblem(say("stale_setup"));
    else showRefusal(error);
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

/** Follow what other tabs do, and carry on when the server is back. */
async function watch() {
  if (document.hidden) return;
  const known = !running && state;
  const news = await pulse().catch(() => null);
  if (news?.restarted || (news && document.body.matches(".away"))) {
    document.body.classList.remove("away");
    showWords(); // A new server has other offers, and cards that did not arrive are fetched again.
    if (!running) follow(ask("state"));
  } else if (news && !running && state === known && news.revision !== state.revision) {
    follow(missed(state.revision));
  }
}

function showWords() {
  translatePage();
  translateCards();
  translateNotice();
  refreshSetup(state.match);
  const port = catalogue.chance_port;
  for (const element of $$(".while-away"))
    element.textContent = say(port ? "away.chance_port" : "away", { port });
  const names = catalogue.waiting_matches.join(say("comma"));
  for (const element of $$(".waiting")) element.textContent = names && say("waiting", { names });
  $("#pace").textContent = say(`pace.${pace}`);
  if (!running) showMatch();
}

const changing = (change) => () => {
  change();
  showWords();
};

const BUTTONS = {
  "new-match": () => openSetup(state.match),
  deal,
  "open-help": () => state.match && openHelp(state.match.rulebook),
  "setup-help": explainRules,
  "close-notice": dismissNotice,
  "save-rules": saveRules,
  language: changing(switchLanguage),
  "setup-language": changing(switchLanguage),
  pace: changing(switchPace),
  hint,
  "show-result": () => showResult(state.match),
  "carry-on": carryOn,
  "go-on": carryOn,
  review: () => open(`/review?match=${state.match.id}`, "_blank", "noopener"),
  "save-again": () => send("save"),
  "download-record": downloadRecord,
  retry: () => follow(ask("state")),
};

addEventListener("click", ({ target }) => BUTTONS[target.id]?.());
for (const button of $$("[data-close]"))
  button.addEventListener("click", () => button.closest("dialog").close());
$("#setup").addEventListener("close", () => state.match || openSetup(null)); // Nothing is behind it.
listen((action) => {
  dismissNotice();
  send("move", { action });
});
setInterval(watch, PULSE_EVERY);
document.addEventListener("visibilitychange", watch);
showWords();
follow(ask("state"));
