// Laying out the cards. The person is always seat 0.

import { elementOf, ghost, kindOf, monthOf, picture, plainCard, sliding } from "./cards.js";
import { $, $$, fill, make } from "./dom.js";
import { factorSign, plantName, points, say, seatName, signed, yakuName } from "./text.js";
import { spoiledYaku, yakuRow } from "./yaku.js";

const KINDS = ["bright", "animal", "ribbon", "chaff"];
const PLACES = 8; // On an empty field. It gets more when they are needed.

// A field card keeps its place until it is captured, as on a real table.
let places = Array(PLACES).fill(null);

export function clearField() {
  places = Array(PLACES).fill(null);
}

/** Show a table. `event` is the step of a move that it stands for, if it is mid-move. */
export function showTable(match, table, event = null) {
  const source = event?.kind === "play" ? $("#other-hand").lastChild : event && $("#stock");
  sliding(() => {
    $("#round").textContent = say("round_of", { round: table.round, rounds: match.rules.rounds });
    if (match.rulebook.yaku.some((row) => row.in_play && row.month_only)) {
      $("#round").append(
        " · ",
        say("month_of", { month: table.month, plant: plantName(table.month) }),
      );
    }
    showHands(table);
    showMiddle(table, event);
    showMultiplier(match, table);
    $("#spoiled").textContent = spoiledYaku(match, table).join(" ");
    for (const seat of [0, 1]) {
      showPlate(match, table, seat);
      showPile(table, seat);
    }
  }, source);
}

/** Light the field cards that a card would meet, or none for null. */
export function lightMatches(card) {
  for (const element of $$("#field .card")) {
    element.classList.toggle(
      "lit",
      card !== null && monthOf(element.dataset.card) === monthOf(card),
    );
  }
}

/** Make the cards among these actions playable. */
export function offerCards(table, actions) {
  const months = new Set(table.field.map(monthOf));
  for (const card of actions.filter(elementOf)) {
    const element = Object.assign(elementOf(card), { tabIndex: 0, ariaDisabled: "false" });
    element.dataset.action = card;
    if (table.phase === "play" && months.has(monthOf(card))) {
      element.classList.add("matching");
      element.ariaLabel += say("comma") + say("has_match");
    }
  }
}

function showHands(table) {
  fill(
    $("#hand"),
    table.hand.map((card) => make("div.slot", plainCard(card))),
  );
  const [count, shown] = [table.other_hand_size, table.lucky_cards?.[1] ?? []];
  const faces = [...Array(count - shown.length).fill("back"), ...shown];
  fill(
    $("#other-hand"),
    faces.map((face) => make("div.slot", picture(face))),
  );
  $("#other-hand").ariaLabel = say("other_hand", { count: count - shown.length });
}

function showMiddle(table, event) {
  places = places.map((card) => (table.field.includes(card) ? card : null));
  for (const card of table.field.filter((card) => !places.includes(card))) {
    places[places.includes(null) ? places.indexOf(null) : places.length] = card;
  }
  while (places.length > PLACES && places.at(-1) === null) places.pop();
  fill(
    $("#field"),
    places.map((card) => make("div.slot", card !== null && plainCard(card))),
  );

  if (!table.stock_size) fill($("#stock"));
  else if (!$("#stock").firstChild) fill($("#stock"), picture("back"));
  $("#stock-size").textContent = say("stock", { count: table.stock_size });

  const landing = event?.kind === "capture";
  const waiting = table.pending !== null && !landing;
  const drawn = event ? event.kind === "draw" : table.last_turn?.drawn === table.pending;
  fill($("#pending"), waiting && plainCard(table.pending));
  $("#pending-origin").textContent = waiting ? say(drawn ? "drawn" : "played") : "";
  if (landing) {
    elementOf(event.captures[0]).after(plainCard(event.card));
    for (const card of [event.card, ...event.captures]) elementOf(card).classList.add("lit");
    elementOf(event.card).classList.add("covering");
  } else {
    lightMatches(table.pending);
  }
}

/** What the calls so far do to a payment. It lies between the seats, as either may collect it. */
function showMultiplier(match, table) {
  const [yours, theirs] = table.call_factors.map((factors) => factors.map(factorSign).join(" "));
  const own = match.opponent ? "multiplier.yours" : "multiplier.theirs";
  const notes =
    yours === theirs
      ? [yours && say("multiplier.either", { sign: yours })]
      : [
          yours && say(own, { sign: yours, name: seatName(match, 0) }),
          theirs && say("multiplier.theirs", { sign: theirs, name: seatName(match, 1) }),
        ];
  fill($("#multiplier"), table.phase !== "over" && (notes.filter(Boolean).join(" · ") || null));
}

function showPlate(match, table, seat) {
  const calls = table.calls[seat];
  const row = (yaku) => yakuRow(match.rulebook, yaku.key);
  const progress = table.progress[seat];
  const made = progress.filter((yaku) => yaku.points);
  // One card short, for the yaku that is worth most: enough of a warning on a small screen.
  const [near] = progress
    .filter((yaku) => yaku.possible && yaku.have > 0 && yaku.have === yaku.needed - 1)
    .sort((a, b) => row(b).points - row(a).points);
  $(`#seat-${seat}`).classList.toggle("to-move", table.player === seat && table.phase !== "over");
  fill(
    $(`#seat-${seat} .plate`),
    make(
      "h2",
      make("span.name", seatName(match, seat)),
      make("span.score", signed(table.scores[seat])),
      table.dealer === seat && make("span.badge", say("dealer")),
    ),
    make(
      "p.badges",
      calls > 0 && make("span.badge.called", say(calls > 1 ? "calls" : "koikoi", { count: calls })),
      made.length > 0 &&
        make("span.badge.made", say("yaku_total", { points: points(table.totals[seat]) })),
      near &&
        table.phase !== "over" &&
        make("span.badge.near", say("one_short", { yaku: yakuName(row(near)) })),
    ),
  );
}

function showPile(table, seat) {
  const [pile, standIn] = [table.piles[seat], table.stand_ins[seat]];
  const groups = KINDS.map((kind) => {
    const cards = pile.filter((card) => kindOf(card) === kind);
    const slots = cards.length
      ? cards.map((card) => make("div.slot", plainCard(card)))
      : make("div.slot");
    return make(
      "div.group",
      make("div.spread", slots),
      make("p", say(`kinds.${kind}`), " ", make("b", cards.length)),
    );
  });
  if (standIn !== null)
    groups.push(make("div.group.wild", make("div.slot", ghost(standIn)), make("p", say("wild"))));
  fill($(`#seat-${seat} .pile`), groups).ariaLabel = say(seat ? "other_pile" : "your_pile");
}
