// How fast moves are shown.

const FACTORS = { slow: 1.6, normal: 1, fast: 0.45 };

export let pace = localStorage.pace in FACTORS ? localStorage.pace : "normal";

export function switchPace() {
  const names = Object.keys(FACTORS);
  localStorage.pace = pace = names[(names.indexOf(pace) + 1) % names.length];
}

export const paced = (milliseconds) => milliseconds * FACTORS[pace];
export const pause = (milliseconds) =>
  new Promise((resume) => setTimeout(resume, paced(milliseconds)));
