// The dialog that starts a match: an opponent, and rules from a preset or changed one by one.

import { picture } from "./cards.js";
import { $, $$, download, fill, make, set } from "./dom.js";
import { deckField, field, problemOf, valueOf } from "./fields.js";
import { ask, catalogue } from "./server.js";
import { agentName, explain, optionMeaning, phraseOr, say, yakuName } from "./text.js";

const form = $("#setup form");
const sameButRounds = (a, b) =>
  JSON.stringify({ ...a, rounds: 0 }) === JSON.stringify({ ...b, rounds: 0 });

let base; // The rulebook that the fields started from. It has what no field shows: new yaku.

/** Open with the last match's choices, or else those that the server suggests. */
export function openSetup(match) {
  const { opponent, rulebook } = match ?? catalogue.first_choices;
  base = rulebook;
  build({ opponent, rules: rulebook.rules });
  const atRisk = match && (match.waiting !== "nobody" || match.save_problem);
  $("#setup-cancel").hidden = !match;
  $("#setup-warning").hidden = !atRisk;
  if (!$("#setup").open) $("#setup").showModal();
  $("#deal").focus({ preventScroll: true });
}

/** Show what has been typed afresh: in another language, or with a new server's offers. */
export const refreshSetup = () => $("#setup").open && build(readSetup());

/** The choices as they stand. An empty field stays empty. */
export function readSetup() {
  const read = (keys, prefix = "") =>
    Object.fromEntries(keys.map((key) => [key, valueOf(form.elements[prefix + key])]));
  const rules = {
    ...base.rules,
    ...read(Object.keys(catalogue.options)),
    deck: $$("[name=deck]:checked").map((input) => Number(input.value)),
    points: read(Object.keys(base.rules.points), "points."),
  };
  return { opponent: form.elements.opponent.value, rules };
}

/** The rules in the dialog, explained; while they cannot be, those that they started from. */
export const setupRulebook = () =>
  ask("rules", readSetup()).then(
    (reply) => reply.rulebook,
    () => base,
  );

export function showSetupProblem(problem) {
  $("#setup-problem").textContent = problem;
}

/** Whether every field is valid. If not, the first that is wrong is named and brought in sight. */
export function checkSetup() {
  for (const input of $$("[aria-invalid]", form)) input.ariaInvalid = null;
  const wrong = $("input:invalid", form);
  showSetupProblem(wrong ? problemOf(wrong) : "");
  if (!wrong) return true;
  wrong.closest("details")?.setAttribute("open", "");
  set(wrong, { ariaInvalid: "true" }).focus({ preventScroll: true });
  wrong.scrollIntoView({ block: "center" });
  return false;
}

export async function saveRules() {
  if (!checkSetup()) return;
  try {
    download("koikoi-rules.toml", (await ask("rules", readSetup())).text);
  } catch (error) {
    showSetupProblem(explain(error));
  }
}

function build({ opponent, rules }) {
  const chosen = catalogue.opponents.includes(opponent) ? opponent : catalogue.opponents[0];
  fill($("#setup .fan"), [0, 8, 28, 40, 44].map(picture));
  fill(
    $("#opponents"),
    catalogue.opponents.map((name) => {
      const radio = set(make("input"), {
        type: "radio",
        name: "opponent",
        value: name,
        checked: name === chosen,
      });
      const note = phraseOr(`agent.${name}.note`, say("preset.given"));
      return make("label", radio, make("b", agentName(name)), make("small", note));
    }),
  );
  const presets = Object.keys(catalogue.rulebooks).map(
    (name) => new Option(phraseOr(`preset.${name}`, name), name),
  );
  fill($("#preset"), presets, set(new Option(say("preset.custom"), "custom"), { disabled: true }));
  showRules(rules);
}

function showRules(rules) {
  const { rounds, ...options } = catalogue.options;
  fill($("#rounds"), field("rounds", say("setup.rounds"), rules.rounds, rounds));
  fill(
    $("#options"),
    Object.entries(options).map(([key, option]) =>
      field(key, optionMeaning(key), rules[key], option),
    ),
  );
  const points = { type: "int", limits: [0, catalogue.max_points] };
  fill(
    $("#points"),
    base.yaku.map((row) =>
      field(`points.${row.key}`, yakuName(row), rules.points[row.key], points),
    ),
  );
  fill($("#deck-choice"), deckField(rules.deck));
  namePreset();
}

function namePreset() {
  const { rules } = readSetup();
  const [name, preset] = Object.entries(catalogue.rulebooks).find(([, rulebook]) =>
    sameButRounds(rulebook.rules, rules),
  ) ?? ["custom"];
  const rounds = preset?.rules.rounds;
  $("#preset").value = name;
  $("#preset-note").textContent =
    phraseOr(`preset.${name}.note`, preset?.name) +
    (rounds > 1 && rounds !== rules.rounds ? say("setup.usual_rounds", { rounds }) : "");
  showSetupProblem("");
}

form.addEventListener("input", ({ target }) => target.id === "preset" || namePreset());
$("#preset").addEventListener("change", ({ target }) => {
  const { rounds } = readSetup().rules;
  base = catalogue.rulebooks[target.value];
  showRules({ ...base.rules, rounds });
});
