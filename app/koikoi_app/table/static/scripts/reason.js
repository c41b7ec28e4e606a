// Beside a replayed decision: each move's value, and how the imagined rounds after it end.

import { elementOf, months, picture } from "./cards.js";
import { $, fill, make } from "./dom.js";
import {
  agentName,
  capital,
  cardName,
  plantName,
  say,
  seatName,
  signed,
  yakuName,
} from "./text.js";
import { yakuRow } from "./yaku.js";

const LEAST_SHOWN = 0.03; // A rarer yaku gets no row.

const percent = (share = 0) => `${Math.round(100 * share)}%`;
/** A loss, or with `sign` a value. */
export const amount = (value, sign) => (sign || value < 0 ? signed(value, 2) : value.toFixed(2));
export const actionName = (action) =>
  elementOf(action) ? cardName(action) : say(Number(action) === 48 ? "stop" : "koikoi");

export const moveInWords = (replay, { table, action }) =>
  say(`review.${table.phase === "decide" ? ["stop", "call"][action - 48] : table.phase}`, {
    name: seatName(replay, table.player),
    card: actionName(action),
  });

export function showReason({ judge, worlds }, replay, { verdict }) {
  if (!verdict) return fill($("#reason"), make("p.note", say("review.keys")));
  const name = agentName(judge);
  fill(
    $("#reason"),
    make("h3", say("review.values")),
    valueTable(verdict, name),
    make("p.note", say(`hint.${replay.unit}`), !replay.trained && say("hint.untrained", { name })),
    make("h3", say("review.prospects")),
    prospectTable(replay, verdict),
    make("h3", say("review.months", { name: seatName(replay, 1) })),
    make("ul.months", monthList(verdict.months, replay.rulebook.rules.deck)),
    make("p.note", say("review.imagined", { worlds, judge: name })),
  );
}

function valueTable({ values, action, preferred }, judge) {
  const rows = Object.entries(values)
    .sort((a, b) => b[1] - a[1])
    .map(([choice, value]) =>
      make(
        "tr",
        make(
          "th",
          capital(actionName(choice)),
          Number(choice) === action && make("span.badge.called", say("review.made")),
          Number(choice) === preferred && make("span.badge.judge", judge),
        ),
        make("td", amount(value, true)),
      ),
    );
  return make("table.values", rows);
}

/** A column for the move made and one for the judge's, and the rows of each seat in turn. */
function prospectTable(replay, { prospects, action, preferred }) {
  const actions = [...new Set([action, preferred])];
  const row = (tag, title, cell) =>
    make(
      tag,
      make("th", title),
      actions.map((choice) => make("td", cell(choice))),
    );
  const rows = [0, 1].flatMap((seat) => {
    const [paid, payment, yaku] = [0, 1, 2].map(
      (part) => (choice) => prospects[choice][seat][part],
    );
    const most = (key) => Math.max(...actions.map((choice) => yaku(choice)[key] ?? 0));
    const keys = replay.rulebook.yaku
      .map(({ key }) => key)
      .filter((key) => most(key) >= LEAST_SHOWN);
    return [
      row("tr.seat-row", say("review.is_paid", { name: seatName(replay, seat) }), (choice) =>
        percent(paid(choice)),
      ),
      row("tr.yaku-row.note", say("review.payment"), (choice) =>
        paid(choice) ? payment(choice).toFixed(1) : "–",
      ),
      ...keys
        .sort((a, b) => most(b) - most(a))
        .map((key) =>
          row("tr.yaku-row", yakuName(yakuRow(replay.rulebook, key)), (choice) =>
            percent(yaku(choice)[key]),
          ),
        ),
    ];
  });
  return make(
    "table",
    row("tr.note", "", (choice) => capital(actionName(choice))),
    rows,
  );
}

const monthList = (shares, deck) =>
  months(deck)
    .filter(([month]) => percent(shares[month]) !== "0%")
    .sort(([a], [b]) => shares[b] - shares[a])
    .map(([month, cards]) => {
      const face = picture(cards.at(-1));
      face.alt = face.title = say("month_of", { month, plant: plantName(month) });
      return make("li", face, percent(shares[month]));
    });
