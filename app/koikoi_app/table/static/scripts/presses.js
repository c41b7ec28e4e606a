// The second of two quick presses must not fall on whatever the first has put in its place.

const QUICK = 500; // Milliseconds: the usual limit of a double click.
const NEAR = 24; // Pixels. Every key press counts as a click at one and the same spot.

let last = null;

export function ignoreSecondPresses() {
  addEventListener("click", judge, true);
  addEventListener("keydown", judgeKey, true);
}

function judge(event) {
  const { timeStamp: time, clientX: x, clientY: y, detail: clicks } = event;
  if (!event.isTrusted) return; // A shortcut key names its button.
  const button = event.target.closest("button");
  const quick = last && (clicks > 1 || time - last.time < QUICK);
  if (quick && last.button && button !== last.button && Math.hypot(x - last.x, y - last.y) < NEAR) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    last = { time, x, y, button };
  }
}

function judgeKey(event) {
  if (!["Enter", " "].includes(event.key)) last = null;
  else if (event.repeat && event.key === "Enter") event.preventDefault();
}
