// Requests to the server, which holds the match and knows the rules.

import { urlOf } from "./dom.js";

const ASIDES = ["catalogue", "hint", "record", "review", "rules"]; // Replies with no revision.

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.stale = status === 409;
    this.unreachable = status === undefined;
  }
}

let latest = Promise.resolve({});

/** The table as last told, once every request so far has been answered. */
export const latestState = () => latest;

/** GET without a body, POST with one. Every failure is a Refusal. */
export function ask(path, body) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const [reply, before] = [request(path, body && post), latest];
  if (!ASIDES.includes(path)) latest = reply.catch(() => before);
  return reply;
}

async function request(path, options) {
  const lost = (error) => {
    document.body.classList.add("away");
    throw new Refusal(error.message);
  };
  const response = await fetch(urlOf(`/api/${path}`), options).catch(lost);
  if (response.ok) return response.json().catch(lost);
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(error, response.status);
}

/** What changes only with a restart: the cards, and the opponents and rules on offer. */
export const catalogue = await ask("catalogue");

/** The match's revision, and whether another server has taken the place of the one we knew. */
export async function pulse() {
  const { server, revision } = await request("pulse", { signal: AbortSignal.timeout(10_000) });
  const restarted = server !== catalogue.server;
  if (restarted) Object.assign(catalogue, await ask("catalogue"));
  return { revision, restarted };
}
