// The chart of yaku: which cards make each, and how near both seats are.

import { kindOf, picture } from "./cards.js";
import { $, fill, make, set } from "./dom.js";
import { catalogue } from "./server.js";
import {
  agentName,
  capital,
  cardName,
  language,
  list,
  phraseOr,
  points,
  say,
  seatName,
  yakuName,
} from "./text.js";

const MOST_CARDS_SHOWN = 6;
let shown;

export const yakuRow = (rulebook, key) => rulebook.yaku.find((row) => row.key === key);

/** A yaku in words: the server's in English, and otherwise made from its row, to fit any rules. */
export function describeYaku(row, rulebook) {
  const replaced = row.replaces.map((key) => yakuRow(rulebook, key)).filter((one) => one.in_play);
  const replaces = replaced.length
    ? say("yaku.replaces", { yaku: list(replaced.map(yakuName)) })
    : "";
  return (language === "en" ? capital(row.description) : spellOut(row)) + replaces;
}

function spellOut(row) {
  if (!row.cards.length) return say(`yaku.${row.key}`);
  const blanks = { count: row.needed, cards: cardsInWords(row.cards) };
  return say(row.needed === row.cards.length ? "yaku.all_of" : "yaku.some_of", blanks) + terms(row);
}

/** Whatever else decides what a yaku pays, after the cards that make it. */
function terms(row) {
  const about = (key, cards) => cards.length > 0 && say(key, { cards: cardsInWords(cards) });
  const further = row.more_from.filter((card) => !row.cards.includes(card));
  const notes = [
    row.month_only && say("yaku.month_only"),
    about("yaku.requires", row.requires),
    row.each_more > 0 && say("yaku.each_more", { count: row.each_more }),
    row.each_more > 0 && further.length > 0 && about("yaku.more_from", row.more_from),
    row.points_after_call > 0 && say("yaku.after_call", { count: row.points_after_call }),
    about("yaku.spoiled_by", row.spoiled_by),
    row.needs_another && say("yaku.needs_another"),
  ];
  return notes.filter(Boolean).join("");
}

/** Whether some cards hold all of a card's kind. */
const inFull = (card, cards) =>
  catalogue.cards.every(({ kind }, other) => kind !== kindOf(card) || cards.includes(other));

/** Cards by name, or by kind where a kind is there in full. */
function cardsInWords(cards, joint = say("comma")) {
  const word = (card) => (inFull(card, cards) ? kindOf(card) : card);
  const words = [...new Set(cards.map(word))];
  return words.map((word) => phraseOr(`yaku.kind.${word}`) ?? cardName(word)).join(joint);
}

/** A sentence for each yaku whose cards a seat has, and which another of its cards has spoiled. */
export const spoiledYaku = (match, table) =>
  table.progress.flatMap((rows, seat) =>
    rows
      .filter(({ have, needed, possible }) => have >= needed && !possible)
      .map(({ key }) => {
        const row = yakuRow(match.rulebook, key);
        const cards = row.spoiled_by.filter((card) => table.piles[seat].includes(card));
        const [name, yaku] = [seatName(match, seat), yakuName(row)];
        return say("spoiled", { name, yaku, cards: list(cards.map(cardName)) });
      }),
  );

/** A sentence on the yaku that have points, and too few cards in the deck. */
export function unmadeYaku(rulebook) {
  const rows = rulebook.yaku.filter((row) => row.points && !row.in_play);
  return rows.length ? say("unmade", { yaku: list(rows.map(yakuName)) }) : "";
}

export function showYaku(match, table) {
  const wanted = JSON.stringify([table.progress, match.rules, match.opponent, say("you")]);
  if (wanted === shown) return;
  shown = wanted;

  const [own, other] = table.progress;
  const heading = (text) => set(make("th", text), { scope: "col" });
  const rows = own.map((yaku, place) => {
    const row = yakuRow(match.rulebook, yaku.key);
    const header = set(make("th", what(row, yaku.cards)), {
      scope: "row",
      title: describeYaku(row, match.rulebook),
    });
    return make(
      yaku.possible || other[place].possible ? "tr" : "tr.gone",
      header,
      meter(yaku),
      meter(other[place]),
    );
  });
  const head = make(
    "tr",
    heading(say("yaku")),
    heading(say("you")),
    heading(agentName(match.opponent)),
  );
  fill(
    $("#yaku"),
    make("table", make("thead", head), make("tbody", rows)),
    make("p.legend", say("yaku_legend"), table.progress.flat().some(isIdle) && say("yaku_idle")),
    make("p.legend", unmadeYaku(match.rulebook)),
  );
}

/** A row's heading. All of its `cards` in play are pictured, but three stand for a whole kind. */
function what(row, cards) {
  const many = cards.length > MOST_CARDS_SHOWN;
  const ofKind = (card) => cards.filter((other) => kindOf(other) === kindOf(card));
  const pictured = cards.filter(
    (card) => !many || !inFull(card, row.cards) || ofKind(card).indexOf(card) < 3,
  );
  const any =
    pictured.length < cards.length
      ? say("any_kind", { count: row.needed, cards: cardsInWords(row.cards, say("or")) })
      : say("any", { count: row.needed, size: cards.length });
  const words = (row.needed < cards.length ? any + say("colon") : "") + points(row.points);
  const faces = pictured.map((card) =>
    set(picture(card), row.requires.includes(card) && { className: "face required" }),
  );
  return make(
    "div.what",
    make(pictured.length > MOST_CARDS_SHOWN ? "div.sample.wide" : "div.sample", faces),
    make("div.name", make("b", yakuName(row)), make("small", words, terms(row))),
  );
}

const isIdle = ({ have, needed, possible, points }) => possible && have >= needed && !points;

function meter({ have, needed, possible, points }) {
  if (points) return make("td", make("span.badge.made", `✓ ${points}`));
  if (!possible)
    return set(make("td.out", "×"), { title: say("out_of_reach"), ariaLabel: say("out_of_reach") });
  const pips = Array.from({ length: needed }, (_, place) => make(place < have ? "i.held" : "i"));
  const style = have === 0 ? ".none" : have === needed - 1 ? ".close" : "";
  return make(`td${style}`, `${have}/${needed}`, make("div.pips", pips));
}
