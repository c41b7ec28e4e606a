// How the reviewed seat could expect the match to end, at each of its decisions.

import { $, fill } from "./dom.js";
import { say, signed } from "./text.js";

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

export function showGraph({ steps, unit }, place) {
  const inPoints = unit.endsWith("points");
  const dots = steps.flatMap(({ table, verdict, result }, at) => {
    const score = inPoints ? table.scores[0] : 0;
    if (result && inPoints) return { at, value: score, lost: 0 };
    if (!verdict) return [];
    const lost = verdict.clear ? verdict.loss : 0;
    return { at, value: score + verdict.values[verdict.action], lost };
  });
  const levels = dots.flatMap(({ value, lost }) => [value, value + lost]);
  const [low, high] = [Math.min(-1, ...levels), Math.max(1, ...levels)];
  const x = (at) => `${(100 * at) / Math.max(steps.length - 1, 1)}%`;
  const y = (value) => `${(100 * (high - value)) / (high - low)}%`;
  const line = (style, from, a, to, b) =>
    shape("line", { class: style, x1: x(from), y1: y(a), x2: x(to), y2: y(b) });
  const label = (value) => shape("text", { x: -8, y: y(value) }, signed(value, 1));
  fill(
    $("#graph svg"),
    line("axis", 0, 0, steps.length - 1, 0),
    label(low),
    label(high),
    line("now", place, low, place, high),
    dots
      .slice(1)
      .map((to, i) => line("course", dots[i].at, dots[i].value, to.at, to.value + to.lost)),
    dots
      .filter(({ lost }) => lost)
      .flatMap(({ at, value, lost }) => [
        line("lost", at, value, at, value + lost),
        shape("circle", { cx: x(at), cy: y(value), r: 4 }),
      ]),
  );
  $("#graph small").textContent = say(inPoints ? "review.graph" : "review.graph_win");
}
