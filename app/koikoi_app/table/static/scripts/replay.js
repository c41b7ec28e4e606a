// The review page: its summary, and a game to step through on the table's own cards.

import { elementOf, translateCards } from "./cards.js";
import { $, fill, make, set, urlOf } from "./dom.js";
import { showGraph } from "./graph.js";
import { actionName, amount, moveInWords, showReason } from "./reason.js";
import { ask } from "./server.js";
import { showSummary } from "./summary.js";
import { clearField, lightMatches, offerCards, showTable } from "./table.js";
import {
  agentName,
  explain,
  list,
  points,
  say,
  seatName,
  signed,
  switchLanguage,
  translatePage,
  yakuName,
} from "./text.js";
import { yakuRow } from "./yaku.js";

const matchId = new URLSearchParams(location.search).get("match"); // Only the table gives one.
let review, replay;
let place = 0;
let status = () => say("review.waiting");

const isMistake = (step) => step.verdict?.clear;
const isAsking = (step) => $("#try-again").checked && isMistake(step) && !("retry" in step);
const mistakeAfter = () => replay.steps.findIndex((step, at) => at > place && isMistake(step));
const mistakeBefore = () => replay.steps.findLastIndex((step, at) => at < place && isMistake(step));

function show() {
  const step = replay.steps[place];
  const { table, verdict, action } = step;
  const [open, asking] = [$("#open-hand").checked, isAsking(step)];
  $("#other-hand").classList.toggle("open", open);
  showTable(replay, open ? { ...table, lucky_cards: [[], step.other_hand] } : table);
  const [ask, aside] = words(step, asking);
  $("#ask").textContent = ask;
  $("#aside").textContent = aside;
  fill($("#buttons"), asking && table.phase === "decide" ? [48, 49].map(decision) : []);
  if (asking) offerCards(table, Object.keys(verdict.values).map(Number));
  else if (verdict) markValues(verdict);
  if (table.player === 0 && elementOf(action)) elementOf(action).classList.add("made");
  if (table.phase === "play" && elementOf(action) && !asking) lightMatches(action);
  showReason(review, replay, asking ? {} : step);
  showGraph(replay, place);
  set($("#place"), { max: replay.steps.length - 1, value: place });
  $("#last-mistake").disabled = mistakeBefore() < 0;
  $("#next-mistake").disabled = mistakeAfter() < 0 && !laterGame();
}

function words(step, asking) {
  const { result, verdict, retry } = step;
  if (result) {
    const who = result.winner === null ? "" : seatName(replay, result.winner);
    const yaku = list(
      Object.keys(result.yaku).map((key) => yakuName(yakuRow(replay.rulebook, key))),
    );
    const paid = say("review.paid", { who, yaku, points: points(result.payment) });
    const limit = replay.rulebook.rules.call_limit;
    return [
      who ? paid : say("result.drawn"),
      say(`result.ending.${result.ending}`, { who, limit }),
    ];
  }
  if (!step.move) return [say("review.unfinished"), ""];
  const made = moveInWords(replay, step);
  if (!verdict) return [made, step.table.player ? "" : say("review.forced")];
  if (asking) return [made, say("review.ask")];
  const judge = agentName(review.judge);
  if (verdict.action === verdict.preferred) return [made, say("review.agreed", { judge })];
  const [loss, error] = [amount(verdict.loss), amount(verdict.error)];
  const better = actionName(verdict.preferred);
  const kind = verdict.clear ? "mistake" : verdict.loss > 0 ? "doubtful" : "no_worse";
  const gap = verdict.values[verdict.preferred] - verdict.values[retry];
  const tried = say(gap > 0 ? "review.retry_loses" : "review.retry_good", {
    choice: "retry" in step && actionName(retry),
    loss: amount(gap),
  });
  const told = say(`review.${kind}`, { judge, better, loss, error });
  return [made, "retry" in step ? tried + told : told];
}

function decision(action) {
  const button = make("button.choice", actionName(action));
  button.dataset.action = action;
  return button;
}

function markValues({ values, preferred }) {
  const digits = replay.unit.endsWith("win") ? 2 : 1;
  for (const [action, value] of Object.entries(values))
    if (elementOf(action)) $(".worth", elementOf(action)).textContent = signed(value, digits);
  elementOf(preferred)?.classList.add("advised");
}

function go(to, game = replay) {
  if (!game.steps[to]) return;
  if (game !== replay || game.steps[to].table.round !== replay.steps[place].table.round)
    clearField();
  [replay, place] = [game, to];
  $("#game").selectedIndex = review.replays.indexOf(game);
  show();
}

const laterGame = () =>
  review.replays
    .slice(review.replays.indexOf(replay) + 1)
    .find(({ steps }) => steps.some(isMistake));

function nextMistake() {
  const game = laterGame();
  if (mistakeAfter() < 0 && game) go(game.steps.findIndex(isMistake), game);
  else go(mistakeAfter());
}

function showWords() {
  translatePage();
  translateCards();
  $("#status").textContent = status();
  if (!replay) return;
  if (matchId) replay.names = [(review.players[0].name = say("you")), agentName(replay.opponent)];
  showSummary(review, (game, to) => {
    go(to, game);
    $("#replay").scrollIntoView();
  });
  const title = ({ file, game, names, loss }) =>
    say("review.title", { file, game, name: names[0], loss: amount(loss) });
  fill(
    $("#game"),
    review.replays.map((game) => new Option(title(game))),
  ).hidden = Boolean(matchId);
  go(place);
}

const BUTTONS = {
  back: () => go(place - 1),
  forward: () => go(place + 1),
  "last-mistake": () => go(mistakeBefore()),
  "next-mistake": nextMistake,
  "open-hand": show,
  "try-again": show,
  language: () => (switchLanguage(), showWords()),
};
const KEYS = { ArrowLeft: "back", ArrowRight: "forward", p: "last-mistake", m: "next-mistake" };

addEventListener("click", ({ target }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  if (!action) return BUTTONS[target.id]?.();
  replay.steps[place].retry = Number(action);
  show();
});
addEventListener("keydown", (event) => {
  if (!replay || !KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  $("#replay").scrollIntoView();
  BUTTONS[KEYS[event.key]]();
});
$("#place").addEventListener("input", ({ target }) => go(target.valueAsNumber));
$("#game").addEventListener("change", ({ target }) => go(0, review.replays[target.selectedIndex]));

const tablePage = await (await fetch(urlOf("/"))).text();
$("main").prepend($("#table", new DOMParser().parseFromString(tablePage, "text/html")));
showWords();
try {
  // The table judges one move for each request, so closing this page ends the work.
  while (!(review = await ask("review", matchId && { match: matchId })).replays) {
    status = () => say("review.progress", review);
    showWords();
  }
  status = () => "";
  [replay] = review.replays;
  if (matchId) replay.opponent = replay.names[1];
  $("#try-again").checked = Boolean(matchId);
  $("#replay").hidden = false;
} catch (error) {
  status = () => explain(error);
}
showWords();
