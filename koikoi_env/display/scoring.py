"""A seat's scoring, spelt out for people: how near each yaku is, and what a call would risk."""

from typing import NamedTuple

from koikoi_env.core import cardsets as sets
from koikoi_env.core import yaku as scoring
from koikoi_env.core.cardsets import pack, unpack
from koikoi_env.core.yaku_table import YAKU
from koikoi_env.display.text import hands_ran_out
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import View


class Progress(NamedTuple):
    """A pile against one yaku, which takes `needed` of its `cards`.

    `points` is what the yaku adds now: 0 if it is incomplete, or if a better one replaces it.
    `possible` is false once the piles rule it out, however many turns are left.
    """

    key: str
    cards: tuple[int, ...]
    have: int
    needed: int
    possible: bool
    points: int


class Stakes(NamedTuple):
    """The payment for stopping now, and to either seat for one point more after a call."""

    stop: int
    own_after_call: int
    other_after_call: int


def yaku_progress(view: View, seat: int) -> tuple[Progress, ...]:
    """A seat's progress in every yaku that is on, and that cards can make."""
    rules, pile = view.rules, pack(view.piles[seat])
    within_reach = sets.ALL_CARDS & ~pack(view.piles[1 - seat])
    scored = rules.score(view.piles[seat], view.month, view.calls[seat]).yaku
    rained_off = scoring.VIEWINGS | scoring.DRINKING_PARTY
    rained_off *= bool(rules.rain_voids_viewing and pile & sets.RAIN_MAN)
    rows = []
    for row, yaku in enumerate(YAKU):
        cards = scoring.yaku_cards(rules.packed, row, view.month)
        if cards and rules.points[yaku.key]:
            have, most = (_counted(rules, row, cards, held) for held in (pile, within_reach))
            possible = most >= yaku.needed and not rained_off >> row & 1
            points = scored.get(yaku.key, 0)
            rows.append(Progress(yaku.key, unpack(cards), have, yaku.needed, possible, points))
    return tuple(rows)


def _counted(rules: Rules, row: int, cards: int, pile: int) -> int:
    """How many of a yaku's cards a pile supplies, a wild cup's stand-in included."""
    count = (pile & cards).bit_count()
    if 1 << row == scoring.RAINY_FOUR_BRIGHTS and not pile & sets.RAIN_MAN:
        count = min(count, YAKU[row].needed - 1)
    if rules.sake_cup == "wild" and pile & sets.SAKE_CUP and cards & ~pile:
        count += 1
    return count if YAKU[row].grows else min(count, YAKU[row].needed)


def call_stakes(view: View) -> Stakes:
    """What rides on the player's choice between stopping and calling koi-koi."""
    rules, seat, other = view.rules, view.player, 1 - view.player
    calls, other_calls = view.calls[seat] + 1, view.calls[other]
    total = rules.score(view.piles[seat], view.month, calls).total  # A call can raise a viewing.
    return Stakes(
        view.stakes[seat],
        scoring.payment(rules.packed, total + 1, calls, other_calls),
        scoring.payment(rules.packed, view.totals[other] + 1, other_calls, calls),
    )


def paid_yaku(view: View, winner: int) -> dict[str, int]:
    """The yaku, with their points, for which a finished round paid its winner."""
    if view.turns and not hands_ran_out(view):
        return view.rules.score(view.piles[winner], view.month, view.calls[winner]).yaku
    key = "dealer_privilege" if view.turns else "lucky_hand"
    return {key: view.rules.points[key]}
