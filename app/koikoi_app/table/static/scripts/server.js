// Requests to the server, which holds the match and knows the rules.

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.stale = status === 409;
    this.unreachable = status === undefined;
  }
}

/** GET without a body, POST with one. Every failure is a Refusal. */
export async function ask(path, body) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, body && post).catch((error) => {
    throw new Refusal(error.message);
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Refusal(reply.error, response.status);
  return reply;
}

/** What never changes: the cards, the yaku, and the opponents and rules on offer. */
export const catalogue = await ask("catalogue");
