// How some rules stand to those on offer, in words. The number of rounds is chosen apart.

import { catalogue } from "./server.js";
import { optionMeaning, phraseOr, say, yakuName } from "./text.js";

const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

/** The name under which these rules are on offer, if they are. */
export const presetOf = (rules) =>
  Object.keys(catalogue.rulebooks).find(
    (name) => !differ({ ...catalogue.rulebooks[name].rules, rounds: 0 }, { ...rules, rounds: 0 }),
  );

/** A preset's own note, or else how the rules differ from the nearest. `yaku` are their rows. */
export function describeRules(rules, yaku) {
  const [nearest] = Object.entries(catalogue.presets)
    .filter(([, preset]) => Object.keys(preset.yaku ?? {}).every((key) => key in rules.yaku))
    .map(([name]) => ({ name, changes: changes(rules, yaku, catalogue.rulebooks[name].rules) }))
    .sort((a, b) => a.changes.length - b.changes.length);
  const { name, changes: found } = nearest;
  const preset = phraseOr(`preset.${name}`, name);
  if (found.length) return say("setup.changed", { preset, changes: found.join(say("semicolon")) });
  const { rounds } = catalogue.presets[name];
  const usual = rounds > 1 && rounds !== rules.rounds ? say("setup.usual_rounds", { rounds }) : "";
  return phraseOr(`preset.${name}.note`, "") + usual;
}

function changes(rules, yaku, preset) {
  const options = Object.keys(catalogue.options).filter(
    (key) => key !== "rounds" && rules[key] !== preset[key],
  );
  const rows = yaku.filter(
    ({ key }) =>
      rules.points[key] !== preset.points[key] || differ(rules.yaku[key], preset.yaku[key]),
  );
  const deck = say("setup.deck_of", { count: rules.deck.length });
  return [
    ...(differ(rules.deck, preset.deck) ? [deck] : []),
    ...rows.map((row) => yakuName(row) + say("colon") + rules.points[row.key]),
    ...options.map((key) => optionMeaning(key) + say("colon") + valueInWords(key, rules[key])),
  ];
}

function valueInWords(key, value) {
  if (typeof value === "boolean") return say(value ? "yes" : "no");
  return catalogue.options[key].choices?.length ? optionMeaning(key, value) : value;
}
