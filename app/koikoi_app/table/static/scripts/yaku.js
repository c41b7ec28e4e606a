// The chart of yaku: which cards make each, and how near both seats are.

import { picture } from "./cards.js";
import { $, fill, make, set } from "./dom.js";
import { agentName, points, say, yakuName, yakuNote } from "./text.js";

const MOST_CARDS_SHOWN = 6;
let shown;

export function showYaku(match, table) {
  const wanted = JSON.stringify([table.progress, match.rules, match.opponent, say("you")]);
  if (wanted === shown) return;
  shown = wanted;

  const [own, other] = table.progress;
  const heading = (text) => set(make("th", text), { scope: "col" });
  const rows = own.map((yaku, row) => {
    const worth = points(match.rules.points[yaku.key]);
    const anyOfKind = yaku.cards.length > MOST_CARDS_SHOWN;
    const name = make(
      "div",
      make("b", yakuName(yaku.key)),
      make("small", anyOfKind ? say("any", { count: yaku.needed, worth }) : worth),
    );
    const cards = make("div.sample", yaku.cards.slice(0, anyOfKind ? 3 : undefined).map(picture));
    const header = set(make("th", make("div.what", cards, name)), {
      scope: "row",
      title: yakuNote(yaku.key),
    });
    return make(
      yaku.possible || other[row].possible ? "tr" : "tr.gone",
      header,
      meter(yaku),
      meter(other[row]),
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
    make("p.legend", say("yaku_legend")),
  );
}

function meter({ have, needed, possible, points }) {
  if (points) return make("td", make("span.badge.made", `✓ ${points}`));
  if (!possible)
    return set(make("td.out", "×"), { title: say("out_of_reach"), ariaLabel: say("out_of_reach") });
  const pips = Array.from({ length: needed }, (_, place) => make(place < have ? "i.held" : "i"));
  const style = have === 0 ? ".none" : have === needed - 1 ? ".close" : "";
  return make(`td${style}`, `${have}/${needed}`, make("div.pips", pips));
}
