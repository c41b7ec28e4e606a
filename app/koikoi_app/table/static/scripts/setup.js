// The dialog that starts a match: an opponent, and rules from a preset or changed one by one.

import { picture } from "./cards.js";
import { $, $$, download, fill, make, set } from "./dom.js";
import { deckField, field, problemOf, valueOf } from "./fields.js";
import { openHelp } from "./help.js";
import { describeRules, presetOf } from "./presets.js";
import { ask, catalogue } from "./server.js";
import { agentName, explain, language, optionMeaning, phraseOr, say, yakuName } from "./text.js";
import { describeYaku, unmadeYaku } from "./yaku.js";

const form = $("#setup form");

// The choices outlive the dialog and a reload, until the table has another `offer` to make.
// `base` is the rulebook that `rules` started from. The last such pair to be edited outlives the tab.
const draft = JSON.parse(sessionStorage.draft ?? "{}");
let built;

export function openSetup(match) {
  if (!$("#setup").open) $("#setup").showModal();
  refreshSetup(match);
  showSetupProblem("");
  $("#deal").focus({ preventScroll: true });
}

/** Keep an open dialog true to the match, the language and the server. */
export function refreshSetup(match) {
  if (!$("#setup").open) return;
  $("#setup-cancel").hidden = !match;
  $("#setup-warning").hidden = !match || (match.waiting === "nobody" && !match.save_problem);
  const { opponent, rulebook } = match?.next_choices ?? match ?? catalogue.first_choices;
  const offer = JSON.stringify([opponent, rulebook.rules]);
  if (offer !== draft.offer) set(draft, { offer, opponent, base: rulebook, rules: rulebook.rules });
  const wanted = offer + language + catalogue.server;
  if (wanted !== built) build(draft);
  built = wanted;
}

/** The choices as they stand. An empty field stays empty. */
export function readSetup() {
  const read = (keys, prefix = "") =>
    Object.fromEntries(keys.map((key) => [key, valueOf(form.elements[prefix + key])]));
  const rules = {
    ...draft.base.rules,
    ...read(Object.keys(catalogue.options)),
    deck: $$("[name=deck]:checked").map((input) => Number(input.value)),
    points: read(Object.keys(draft.base.rules.points), "points."),
  };
  return { opponent: form.elements.opponent.value, rules };
}

/** Say what is wrong, mark the `fields` at fault, and bring the first in sight. */
export function showSetupProblem(problem, fields = []) {
  $("#setup-problem").textContent = problem;
  for (const input of $$("[aria-invalid]", form)) input.ariaInvalid = null;
  for (const input of fields) input.ariaInvalid = "true";
  fields[0]?.closest("details")?.setAttribute("open", "");
  fields[0]?.focus({ preventScroll: true });
  fields[0]?.scrollIntoView({ block: "center" });
}

/** The server's refusal names settings by their keys, which are the names of their fields. */
export function showRefusal(error) {
  const keys = error.message.replaceAll("yaku.", "points.").match(/(points\.)?\w+/g) ?? [];
  const fields = $$("input[type=number], select", form).filter(({ name }) => keys.includes(name));
  showSetupProblem(explain(error), fields);
}

export function checkSetup() {
  const wrong = $$("input:invalid", form);
  showSetupProblem(wrong.length ? problemOf(wrong[0]) : "", wrong);
  return !wrong.length;
}

/** Have the server check the rules, and use what it makes of them. Wrong ones are never used. */
async function withRules(use) {
  if (!checkSetup()) return;
  try {
    use(await ask("rules", readSetup()));
  } catch (error) {
    showRefusal(error);
  }
}

export const explainRules = () => withRules(({ rulebook }) => openHelp(rulebook));
export const saveRules = () => withRules(({ text }) => download("koikoi-rules.toml", text));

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
  fill($("#preset"), presets, new Option(say("preset.custom"), "custom"));
  showRules(rules);
}

function showRules(rules) {
  const { rounds, ...options } = catalogue.options;
  fill($("#rounds"), field("rounds", optionMeaning("rounds"), rules.rounds, rounds));
  fill(
    $("#options"),
    Object.entries(options).map(([key, option]) =>
      field(key, optionMeaning(key), rules[key], option),
    ),
  );
  const points = { type: "int", limits: [0, catalogue.max_points] };
  fill(
    $("#points"),
    draft.base.yaku.map((row) => {
      const label = field(`points.${row.key}`, yakuName(row), rules.points[row.key], points);
      // No field shows what a preset's or a file's own yaku are made of.
      const own = row.key in rules.yaku && make("small", describeYaku(row, draft.base));
      if (own) $("span", label).append(own);
      return label;
    }),
  );
  fill($("#deck-choice"), deckField(rules.deck));
  noteChoices();
}

function noteChoices(edited = false) {
  const { base, rules } = set(draft, readSetup());
  const preset = presetOf(rules);
  if (!preset) localStorage.custom = JSON.stringify({ base, rules });
  else if (edited && $("#preset").value === "custom") delete localStorage.custom; // Edits undone.
  sessionStorage.draft = JSON.stringify(draft);
  $("#preset").value = preset ?? "custom";
  $("#preset-note").textContent = describeRules(rules, base.yaku);
  showSetupProblem("");
  noteUnmadeYaku(rules);
}

async function noteUnmadeYaku(rules) {
  const reply = await ask("rules", { rules }).catch(() => null); // Dealing reports a refusal.
  if (rules === draft.rules) $("#unmade").textContent = reply ? unmadeYaku(reply.rulebook) : "";
}

function choosePreset(name) {
  const preset = catalogue.rulebooks[name];
  const chosen = preset
    ? { base: preset, rules: preset.rules }
    : JSON.parse(localStorage.custom ?? "null");
  if (!preset) $("details", form).open = true;
  if (!chosen) return; // Nothing has been edited yet, so Custom starts from the rules on show.
  // A number of rounds that the person has typed is kept. One that came with other rules is not.
  const { rounds } = draft.rules.rounds === draft.base.rules.rounds ? chosen.rules : draft.rules;
  draft.base = chosen.base;
  showRules({ ...chosen.rules, rounds });
}

form.addEventListener("input", ({ target }) => target.id === "preset" || noteChoices(true));
$("#preset").addEventListener("change", ({ target }) => choosePreset(target.value));
