"""An agent to copy and change.

Try it with `koikoi duel agents/example_agent.py:BrightHunter greedy`.
"""

from koikoi_env import CARDS, KOIKOI, STOP, Kind, View

WORTH = {Kind.BRIGHT: 8, Kind.ANIMAL: 3, Kind.RIBBON: 3, Kind.CHAFF: 1}


class BrightHunter:
    """Captures brights first, and calls koi-koi while it has `call_with` cards or more in hand."""

    def __init__(self, call_with: int = 4) -> None:
        self.call_with = call_with

    def act(self, view: View) -> int:
        if view.phase == "decide":
            opponent_has_yaku = view.totals[1 - view.seat] > 0
            return KOIKOI if len(view.hand) >= self.call_with and not opponent_has_yaku else STOP
        if view.phase == "pick":
            return max(view.legal_actions(), key=worth)
        return max(view.legal_actions(), key=lambda card: worth_of_playing(card, view))


def worth(card: int) -> int:
    return WORTH[CARDS[card].kind]


def worth_of_playing(card: int, view: View) -> int:
    matches = [other for other in view.field if CARDS[other].month == CARDS[card].month]
    if not matches:
        return -worth(card)  # It would lie on the field, for the opponent to take.
    return worth(card) + max(map(worth, matches))
