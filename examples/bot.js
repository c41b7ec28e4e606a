// A bot in JavaScript, to copy and change: koikoi duel "cmd:node examples/bot.js" greedy
// It reads a line of JSON for each move, and writes one action. Anything else goes to stderr.
// To play at random, take your chance from `view.seed`, and results repeat.
const readline = require("node:readline");

const STOP = 48;
const month = (card) => Math.floor(card / 4);
const worth = (card) => 4 - (card % 4); // A month's best card comes first.

function gain(card, view) {
  const matches = view.field.filter((other) => month(other) === month(card));
  return matches.length ? worth(card) + Math.max(...matches.map(worth)) : -worth(card);
}

function choose(view) {
  if (view.phase === "decide") return STOP;
  const score = view.phase === "pick" ? worth : (card) => gain(card, view);
  return view.legal_actions.reduce((best, card) => (score(card) > score(best) ? card : best));
}

readline.createInterface(process.stdin).on("line", (line) => console.log(choose(JSON.parse(line))));
