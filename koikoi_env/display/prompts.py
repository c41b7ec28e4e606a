"""What a language model is asked. Scores depend on every word, so change none lightly."""

from functools import lru_cache

from koikoi_env.game.rules import Rules
from koikoi_env.game.view import View

ANSWER_FORM = (
    "End your reply with the number of one legal action, between <answer> and </answer>. "
    "Reasoning is ignored, and the last marked answer counts."
)
_rules_text = lru_cache(maxsize=16)(Rules.to_text)


def question(view: View) -> str:
    return f"{view.to_text()}\n\n{ANSWER_FORM}"


def chat_messages(view: View, instructions: str = "") -> list[dict[str, str]]:
    """Two messages that ask a model for a move: the rules and any `instructions`, then `view`.

    The first is the same for every move, so that a server can cache it.
    """
    system = f"{_rules_text(view.rules)}\n\n{instructions}".rstrip()
    return [{"role": "system", "content": system}, {"role": "user", "content": question(view)}]
