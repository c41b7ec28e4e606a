// The dialog that closes a round: who was paid for what, and the match so far.

import { ghost, picture } from "./cards.js";
import { $, fill, make, set } from "./dom.js";
import {
  agentName,
  cardName,
  factorName,
  factorSign,
  optionMeaning,
  points,
  say,
  serverSays,
  signed,
  yakuName,
} from "./text.js";
import { describeYaku, spoiledYaku, yakuRow } from "./yaku.js";

export function showResult(match) {
  const { winner, payment, bankrupt } = match.result;
  const name = agentName(match.opponent);
  const over = match.waiting === "nobody";
  const lead = match.table.scores[0];
  const round = say(["result.won", "result.lost"][winner] ?? "result.drawn", {
    name,
    points: points(payment),
  });
  const whole = say(lead > 0 ? "match.won" : lead < 0 ? "match.lost" : "match.drawn", {
    name,
    points: points(Math.abs(lead)),
  });
  const several = match.paid.length > 1;
  fill(
    $("#result-body"),
    make(
      "p.eyebrow",
      over
        ? say("ask.match_over")
        : say("round_of", { round: match.table.round, rounds: match.rules.rounds }),
    ),
    set(make("h2", over ? whole : round), { id: "result-title" }),
    over && several && make("p.lead", say("result.last_round", { round })),
    bankrupt !== null &&
      make(
        "p.lead",
        say(`match.bankrupt.${bankrupt}`, { name, start: match.rules.starting_points }),
      ),
    ...reasons(match, name),
    ...spoiledYaku(match, match.table).map((note) => make("p.note", note)),
    several && scoreSheet(match),
    match.record && make("p.note", say("result.saved"), make("code", match.record)),
  );
  $("#review").hidden = !over;
  $("#unsaved").hidden = !match.save_problem;
  if (match.save_problem)
    $("#save-problem").textContent = say("result.unsaved", {
      problem: serverSays(match.save_problem),
    });
  $("#carry-on").textContent = say(over ? "play_again" : "next_round");
  if (!$("#result").open) $("#result").showModal();
}

const line = (style, what, value) => make(`li${style}`, make("div", what), make("b", value));
const heldCards = (faces) => make("div.held-cards", faces);

/** Why the round ended, and every step from the winner's cards to the payment. */
function reasons({ result, table, rulebook }, name) {
  const { winner, payment, yaku, parts, factors, ending } = result;
  const names = [say("you"), name];
  const why = make(
    "p.lead",
    say(`result.ending.${ending}`, { who: names[winner], limit: rulebook.rules.call_limit }),
  );
  if (winner === null) {
    const hands = table.lucky_cards.map(
      (cards, seat) =>
        cards.length > 0 && line("", [make("b", names[seat]), heldCards(cards.map(picture))]),
    );
    return [why, ending === "both_lucky" && make("ul.reasons", hands)];
  }
  const lines = Object.entries(yaku).map(([key, worth]) => {
    const [row, standIn] = [yakuRow(rulebook, key), table.stand_ins[winner]];
    const cards = [...parts[key].cards, ...table.lucky_cards[winner]];
    return line("", madeOf(row, worth, { ...parts[key], cards }, standIn, rulebook), worth);
  });
  const callers = say("result.callers", { yours: table.calls[0], theirs: table.calls[1], name });
  const raises = factors.map((factor) => {
    const { cause } = factor;
    const rule = cause !== "double_from" && optionMeaning("koikoi_bonus", cause);
    const source = rule && make("p.note", say("result.bonus", { callers, rule }));
    return line(".factor", [factorName(factor), source], factorSign(factor));
  });
  return [
    why,
    make("ul.reasons", lines),
    make("ul.reasons.payment", raises, line(".sum", say("result.payment"), payment)),
  ];
}

/** A paid yaku: its cards, and whatever makes it worth other than its plain points. */
function madeOf(row, worth, { cards, base }, standIn, rulebook) {
  const notes = [
    !row.cards.length && describeYaku(row, rulebook),
    base !== row.points && say("result.after_call", { base }),
    worth > base && say("result.for_more", { base, more: worth - base }),
    cards.includes(standIn) && say("stands_for", { card: cardName(standIn) }),
  ];
  const faces = cards.map((card) => (card === standIn ? ghost(card) : picture(card)));
  return [
    make("b", yakuName(row)),
    heldCards(faces),
    ...notes.filter(Boolean).map((note) => make("p.note", note)),
  ];
}

/** The person's points in each round, and in all. They wrap, so that none is out of sight. */
function scoreSheet({ paid, table }) {
  const cell = (style, title, value) => make(`li${style}`, make("small", title), signed(value));
  const rounds = paid.map(([own], place) => cell("", place + 1, own));
  return make(
    "div.sheet",
    make("small", say("result.by_round")),
    make("ol", rounds, cell(".sum", say("result.net"), table.scores[0])),
  );
}
