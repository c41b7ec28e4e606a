// The line between the field and the hand: what just happened, and what to do now.

import { elementOf } from "./cards.js";
import { $, fill, make, set } from "./dom.js";
import {
  agentName,
  capital,
  cardName,
  factorSign,
  list,
  points,
  say,
  signed,
  yakuName,
} from "./text.js";
import { yakuRow } from "./yaku.js";

export const [STOP, KOIKOI] = [48, 49];

function show(ask, aside = "", ...buttons) {
  $("#ask").textContent = capital(ask);
  $("#aside").textContent = aside;
  showAdvice("");
  $("#prompt").className = "";
  fill($("#buttons"), buttons);
}

const button = (id, text, style = "") => set(make(`button${style}`, text), { id });
const hintButton = () => set(button("hint", say("hint")), { ariaKeyShortcuts: "H" });

/** Tell one step of a move. */
export function narrate(match, event) {
  const blanks = {
    name: agentName(match.opponent),
    card: event.card !== null && cardName(event.card),
  };
  const kind = event.kind === "collect" ? "capture" : event.kind;
  show(
    say(`${event.seat ? "they" : "you"}.${kind}`, {
      ...blanks,
      captures: list(event.captures.map(cardName)),
    }),
  );
  set($("#shout"), { hidden: kind !== "call", textContent: say("koikoi_shout") });
}

/** Say what the match waits for. */
export function showPrompt(match) {
  const { table, waiting } = match;
  $("#shout").hidden = true;
  if (waiting === "opponent") {
    show(say("ask.wait", { name: agentName(match.opponent) }));
  } else if (waiting !== "person") {
    const over = waiting === "nobody";
    show(
      say(over ? "ask.match_over" : "ask.round_over"),
      "",
      button("show-result", say("see_result")),
      button("go-on", say(over ? "play_again" : "next_round"), ".primary"),
    );
  } else if (table.phase === "play") {
    show(
      say("ask.play"),
      table.last_turn ? recap(match, table.last_turn) : say("ask.play_first"),
      hintButton(),
    );
  } else if (table.phase === "pick") {
    show(say("ask.pick"), say("ask.pick_why", { card: cardName(table.pending) }), hintButton());
  } else {
    showDecision(match);
  }
}

export function showRetry(problem) {
  show(problem, "", button("retry", say("retry"), ".primary"));
}

export const showAdvice = (...words) => fill($("#advice"), words);

export function showSelected(card) {
  $("#aside").textContent = say("ask.tap_again", { card: cardName(card) });
}

/** Put its value on each choice, ring the best, and mark those that are too close to call. */
export function showHint({ adviser, action, values, close, unit, trained }) {
  const element = (choice) => $(`[data-action="${choice}"]`);
  for (const [choice, value] of Object.entries(values))
    $(".worth", element(choice)).textContent = signed(value, unit.endsWith("win") ? 2 : 1);
  element(action).classList.add("advised");
  for (const choice of close) element(choice).classList.add("close");
  const choice = elementOf(action) ? cardName(action) : say(action === STOP ? "stop" : "koikoi");
  showAdvice(
    say("hint.choice", { name: agentName(adviser), choice }),
    make("span", close.length > 0 && say("hint.close"), say(`hint.${unit}`)),
    !trained && say("hint.untrained", { name: agentName(adviser) }),
  );
}

function showDecision({ table, stakes, opponent, rulebook }) {
  const made = table.progress[0]
    .filter((yaku) => yaku.points)
    .map((yaku) => `${yakuName(yakuRow(rulebook, yaku.key))}\u00a0${yaku.points}`);
  const choice = (action, key, title, note) => {
    const element = make(
      "button.choice",
      make("b", title),
      make("small", note),
      make("span.worth"),
    );
    element.dataset.action = action;
    return set(element, { ariaKeyShortcuts: key });
  };
  const onward = {
    yours: stakes.own_after_call,
    theirs: stakes.other_after_call,
    name: agentName(opponent),
  };
  const raises = stakes.factors.map((factor) =>
    say(factor.cause === "double_from" ? "ask.doubled" : "ask.raised", {
      ...factor,
      sign: factorSign(factor),
    }),
  );
  const { ending, winner, paid } = stakes.run_out;
  const payment = { who: winner ? onward.name : say("you.object"), points: points(paid) };
  const risks = Object.entries(stakes.spoilers).map(([key, cards]) =>
    say("ask.spoilers", {
      yaku: yakuName(yakuRow(rulebook, key)),
      cards: cards.map(cardName).join(say("or")),
    }),
  );
  show(
    say("ask.decide", { yaku: list(made) }) + raises.join(""),
    say("ask.decide_why") + say(`ask.run_out.${ending}`, payment) + risks.join(""),
    choice(STOP, "S", say("stop_for", { points: points(stakes.stop) }), say("stop_note")),
    choice(KOIKOI, "K", say("koikoi_shout"), say("koikoi_note", onward)),
    hintButton(),
  );
  $("#prompt").className = "deciding";
}

function recap(match, turn) {
  const part = (card, captures) =>
    captures.length
      ? say("recap.taking", { card: cardName(card), captures: list(captures.map(cardName)) })
      : cardName(card);
  return say(turn.called ? "recap.called" : "recap", {
    name: agentName(match.opponent),
    played: part(turn.played, turn.played_captures),
    drawn: part(turn.drawn, turn.drawn_captures),
  });
}
