// The dialog that teaches the game and the deck, under the rules in force.

import { monthOf, months, picture } from "./cards.js";
import { $, fill, make } from "./dom.js";
import { catalogue } from "./server.js";
import {
  capital,
  factorName,
  factorSign,
  optionMeaning,
  plantName,
  points,
  say,
  yakuName,
} from "./text.js";
import { describeYaku } from "./yaku.js";

export function openHelp(rulebook) {
  const { deck } = rulebook.rules;
  const yaku = rulebook.yaku.filter((row) => row.in_play);
  fill($("#steps"), steps(deck, yaku));
  fill($("#payments"), payments(rulebook.payments));
  $("#run-out").textContent = ifNobodyStops(rulebook.rules);
  fill($("#in-force"), optionsInForce(rulebook.rules));
  fill(
    $("#yaku-list"),
    yaku.map((row) =>
      make(
        "li",
        make("b", yakuName(row), " · ", points(row.points)),
        make("p.note", describeYaku(row, rulebook)),
      ),
    ),
  );
  $("#deck-title").textContent = say("help.deck", { count: deck.length });
  fill(
    $("#deck"),
    months(deck).map(([month, cards]) =>
      make(
        "figure",
        make("figcaption", make("b", month), " ", capital(plantName(month))),
        make("div", cards.map(picture)),
      ),
    ),
  );
  if (!$("#help").open) $("#help").showModal();
  $("#help .body").scrollTop = 0;
}

/** The steps of a turn, each with cards of this deck to illustrate it. */
function steps(deck, yaku) {
  const pair = deck.filter((card) => monthOf(card) === monthOf(deck[0])).slice(0, 2);
  const sets = yaku
    .filter((row) => row.cards.length && !row.requires.length && !row.month_only)
    .map((row) => row.cards.filter((card) => deck.includes(card)).slice(0, row.needed))
    .filter((cards) => cards.length <= 3);
  const examples = {
    match: pair,
    draw: ["back", deck.at(-1)],
    yaku: sets[0] ?? [],
    decide: sets[1] ?? sets[0] ?? [],
  };
  return Object.entries(examples).map(([step, cards]) =>
    make(
      "li",
      make("div.example", cards.map(picture)),
      make("p", make("b", say(`help.${step}`)), say(`help.${step}.text`)),
    ),
  );
}

function ifNobodyStops(rules) {
  const privilege = rules.points.dealer_privilege;
  const dealer = say(rules.privilege_needs_no_yaku ? "help.privilege_if" : "help.privilege", {
    points: points(privilege),
  });
  const held = say(rules.pay_held_yaku ? "help.held" : "help.unpaid");
  return held + (privilege ? dealer : say("help.drawn")) + say("help.ending.text");
}

/** The options that are not off, in their declared words. */
function optionsInForce(rules) {
  return Object.keys(catalogue.options)
    .filter((key) => rules[key])
    .map((key) => {
      const value = typeof rules[key] === "string" ? optionMeaning(key, rules[key]) : rules[key];
      return make("li", optionMeaning(key), value !== true && [say("colon"), make("b", value)]);
    });
}

/** Payments that the server has worked out, so that the page need not know how. */
function payments(examples) {
  const row = (tag, cells) => make("tr", ...cells.map((cell) => make(tag, cell)));
  const titles = ["total", "own_calls", "other_calls", "why", "paid"];
  // The columns of calls explain every factor but the one that comes from the total.
  const why = (factors) =>
    factors.map((factor) =>
      make(
        "div",
        factorSign(factor),
        factor.cause === "double_from" && make("small", factorName(factor)),
      ),
    );
  return make(
    "table",
    row(
      "th",
      titles.map((title) => say(`help.payment.${title}`)),
    ),
    examples.map(({ total, calls, factors, paid }) =>
      row("td", [total, ...calls, why(factors), make("b", paid)]),
    ),
  );
}
