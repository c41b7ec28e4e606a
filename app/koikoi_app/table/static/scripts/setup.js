// The dialog that starts a match: an opponent, and rules from a preset or changed one by one.

import { picture } from "./cards.js";
import { $, fill, make, set } from "./dom.js";
import { catalogue } from "./server.js";
import { agentName, hasPhrase, say, yakuName } from "./text.js";

const form = $("#setup form");
const sameButRounds = (a, b) =>
  JSON.stringify({ ...a, rounds: 0 }) === JSON.stringify({ ...b, rounds: 0 });
const named = (key, otherwise) => (hasPhrase(key) ? say(key) : otherwise);

/** Open with the last match's choices, or else the command line's. */
export function openSetup(match) {
  build(match ?? { opponent: catalogue.opponents[0], rules: catalogue.rules });
  $("#setup-cancel").hidden = !match;
  $("#setup-warning").hidden = !match || match.waiting === "nobody";
  $("#setup-problem").textContent = "";
  if (!$("#setup").open) $("#setup").showModal();
  $("#deal").focus({ preventScroll: true });
}

export const translateSetup = () => $("#setup").open && build(readSetup());

export function readSetup() {
  const value = (input) =>
    input.type === "checkbox"
      ? input.checked
      : input.type === "number"
        ? Number(input.value)
        : input.value;
  const read = (keys, prefix = "") =>
    Object.fromEntries(keys.map((key) => [key, value(form.elements[prefix + key])]));
  const rules = {
    ...read(Object.keys(catalogue.options)),
    points: read(Object.keys(catalogue.yaku), "points."),
  };
  return { opponent: form.elements.opponent.value, rules };
}

function build({ opponent, rules }) {
  fill($("#setup .fan"), [0, 8, 28, 40, 44].map(picture));
  fill(
    $("#opponents"),
    catalogue.opponents.map((name) => {
      const radio = set(make("input"), {
        type: "radio",
        name: "opponent",
        value: name,
        checked: name === opponent,
      });
      return make(
        "label",
        radio,
        make("b", agentName(name)),
        make("small", named(`agent.${name}.note`, say("agent.yours"))),
      );
    }),
  );
  const presets = Object.keys(catalogue.presets).map(
    (name) => new Option(named(`preset.${name}`, name), name),
  );
  fill($("#preset"), presets, set(new Option(say("preset.custom"), "custom"), { disabled: true }));
  showRules(rules);
}

function showRules(rules) {
  form.elements.rounds.value = rules.rounds;
  const options = Object.entries(catalogue.options).filter(([key]) => key !== "rounds");
  fill(
    $("#options"),
    options.map(([key, option]) => field(key, named(`option.${key}`, key), rules[key], option)),
  );
  fill(
    $("#points"),
    Object.entries(rules.points).map(([key, value]) =>
      field(`points.${key}`, yakuName(key), value, { limits: [0, catalogue.max_points] }),
    ),
  );
  namePreset();
}

function field(name, title, value, { limits, choices }) {
  let input;
  if (choices?.length) {
    input = set(
      make(
        "select",
        choices.map((choice) => new Option(named(`option.${name}.${choice}`, choice), choice)),
      ),
      { value },
    );
  } else if (typeof value === "boolean") {
    input = set(make("input"), { type: "checkbox", checked: value });
  } else {
    input = set(make("input"), {
      type: "number",
      min: limits[0],
      max: limits[1],
      required: true,
      value,
    });
  }
  return make("label", make("span", title), set(input, { name }));
}

function namePreset() {
  const { rules } = readSetup();
  const name =
    Object.keys(catalogue.presets).find((name) => sameButRounds(catalogue.presets[name], rules)) ??
    "custom";
  $("#preset").value = name;
  $("#preset-note").textContent = named(`preset.${name}.note`, "");
}

form.addEventListener("change", ({ target }) =>
  target.id === "preset" ? showRules(catalogue.presets[target.value]) : namePreset(),
);
// The browser cannot point at a wrong value while it is folded away.
form.addEventListener(
  "invalid",
  ({ target }) => target.closest("details")?.setAttribute("open", ""),
  true,
);
