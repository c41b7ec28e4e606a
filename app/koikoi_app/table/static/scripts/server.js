// Requests to the server, which holds the match and knows the rules.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.stale = status === 409;
  }
}

/** GET without a body, POST with one. A server that cannot be reached raises a TypeError. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body && post);
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply.error, response.status);
  return reply;
}

/** What never changes: the cards, the yaku, and the opponents and rules on offer. */
export const catalogue = await ask("catalogue");
