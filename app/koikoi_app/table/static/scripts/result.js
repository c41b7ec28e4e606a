// The dialog that closes a round: who was paid for what, and the match so far.

import { picture } from "./cards.js";
import { $, fill, make, set } from "./dom.js";
import { agentName, points, say, signed, yakuName, yakuNote } from "./text.js";

export function showResult(match) {
  const { winner, payment } = match.result;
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
    reasons(match),
    several && scoreSheet(match, name),
    match.record && make("p.note", say("result.saved"), make("code", match.record)),
    match.save_problem && make("p.problem", say("result.unsaved", { problem: match.save_problem })),
  );
  $("#carry-on").textContent = say(over ? "play_again" : "next_round");
  if (!$("#result").open) $("#result").showModal();
}

function reasons({ result, table }) {
  const { winner, payment, yaku } = result;
  if (winner === null)
    return make("p.lead", say(table.last_turn ? "result.hands_empty" : "result.both_lucky"));
  const line = (style, what, value) => make(`li${style}`, make("div", what), make("b", value));
  const lines = Object.entries(yaku).map(([key, value]) => {
    const cards = table.progress[winner].find((row) => row.key === key)?.cards;
    const held = cards?.filter((card) => table.piles[winner].includes(card));
    return line(
      "",
      [
        make("b", yakuName(key)),
        held ? make("div.held-cards", held.map(picture)) : make("p.note", yakuNote(key)),
      ],
      value,
    );
  });
  const bonus = payment - Object.values(yaku).reduce((sum, value) => sum + value);
  if (bonus)
    lines.push(
      line(
        "",
        say(table.calls.some(Boolean) ? "result.bonus_calls" : "result.bonus"),
        signed(bonus),
      ),
    );
  return make("ul.reasons", lines, line(".sum", say("result.payment"), payment));
}

function scoreSheet({ paid, table }, name) {
  const row = (title, seat) =>
    make(
      "tr",
      make("th", title),
      paid.map((round) => make("td", round[seat] > 0 ? round[seat] : "·")),
      make("td.sum", signed(table.scores[seat])),
    );
  const head = make(
    "tr",
    make("th", say("round")),
    paid.map((_, place) => make("th", place + 1)),
    make("th.sum", say("result.net")),
  );
  return make("div.sheet", make("table", head, row(say("you"), 0), row(name, 1)));
}
