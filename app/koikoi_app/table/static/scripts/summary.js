// What a review adds up to: each player's losses as a chart, and the worst moves.

import { $, fill, make, set } from "./dom.js";
import { amount, moveInWords } from "./reason.js";
import { agentName, say } from "./text.js";

const WORST_MOVES = 8;

/** `open(replay, place)` turns to a move. */
export function showSummary({ players, replays, count, reviewed, unfinished, judge }, open) {
  const worst = replays
    .flatMap((replay) => replay.steps.map((step, place) => ({ replay, step, place })))
    .filter(({ step }) => step.verdict?.clear)
    .sort((a, b) => b.step.verdict.loss - a.step.verdict.loss)
    .slice(0, WORST_MOVES)
    .map(({ replay, step, place }) => {
      const where = { game: replay.game, round: step.table.round, turn: step.verdict.turn };
      const button = make(
        "button",
        make("b", amount(step.verdict.loss)),
        make("span", moveInWords(replay, step)),
        make("small", say(replay.game ? "review.game_round" : "review.round", where)),
      );
      return set(button, { onclick: () => open(replay, place) });
    });
  const some = count < reviewed && say("review.some", { count, reviewed });
  const unit = replays[0].unit.endsWith("win") ? "win" : "points";
  fill(
    $("#summary"),
    players.map((player) => chart(player, say(`review.lost_${unit}`, { judge: agentName(judge) }))),
    make(
      "article",
      make("h2", say("review.worst")),
      make("p.note", worst.length ? say("review.worst_note") : say("review.no_mistakes"), some),
      unfinished > 0 && make("p.note", say("review.left_out", { unfinished })),
      worst,
    ),
  );
}

function chart(player, title) {
  // One deal gives no interval, and a part in which no move differed from the judge's needs none.
  const ends = ({ value, ci95 }, isScore) => (player.deals > 1 && (value || isScore) ? ci95 : []);
  const figure = (estimate, isScore) => {
    const interval = ends(estimate, isScore).map((end) => amount(end, isScore));
    return [
      make("b", amount(estimate.value, isScore)),
      interval.length > 0 && make("small", ` [${interval.join(", ")}]`),
    ];
  };
  const losses = [
    [say("review.all"), player.loss_per_round],
    ...Object.entries(player.loss_by_kind).map(([kind, loss]) => [
      say(`review.kind.${kind}`),
      loss,
    ]),
    ...Object.entries(player.loss_by_turn).map(([turn, loss]) => [
      say("review.turn", { turn }),
      loss,
    ]),
  ];
  const levels = losses.flatMap(([, loss]) => [0, loss.value, ...ends(loss)]);
  const [low, high] = [Math.min(...levels), Math.max(...levels, 0.01)];
  const span = (style, a, b) => {
    const bar = make(`i.${style}`);
    bar.style.left = `${(100 * (Math.min(a, b) - low)) / (high - low)}%`;
    bar.style.width = `${(100 * Math.abs(a - b)) / (high - low)}%`;
    return bar;
  };
  const rows = losses.map(([label, loss]) => {
    const bars = [
      span("zero", 0, 0),
      span("bar", 0, loss.value),
      ends(loss).length > 0 && span("interval", ...loss.ci95),
    ];
    return make(
      "tr",
      make("th", label),
      make("td.bars", make("div", bars)),
      make("td", figure(loss)),
    );
  });
  const corrected = player.corrected_points_per_round; // The same, if no luck could be measured.
  const won = (key, estimate) => make("p", say(key), say("colon"), figure(estimate, true));
  return make(
    "article",
    make("h2", player.name),
    make("p.note", title),
    make("table", rows),
    won("review.won", player.points_per_round),
    corrected.value !== player.points_per_round.value && won("review.corrected", corrected),
    make(
      "p.note",
      say(player.deals > 1 ? "review.intervals" : "review.one_deal", player),
      player.warnings.length > 0 && say("review.few_deals"),
    ),
  );
}
