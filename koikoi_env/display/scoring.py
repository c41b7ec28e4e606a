"""A seat's scoring, spelt out for people: how near each yaku is, and how a payment comes about."""

from typing import Literal, NamedTuple

from koikoi_env.core import match, turns
from koikoi_env.core import state as at
from koikoi_env.core import yaku as scoring
from koikoi_env.core.cardsets import SAKE_CUP, month_of, pack, unpack
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import Phase, View
from koikoi_env.game.yaku import Yaku

Ending = Literal["stop", "held_yaku", "dealer_privilege", "draw", "lucky_hand", "both_lucky"]
ExactEnding = Literal[Ending, "last_card", "call_limit", "privilege_forfeited"]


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
    """The payment for stopping now; after a call, for one point more, and the other's least."""

    stop: int
    own_after_call: int
    other_after_call: int


class Outcome(NamedTuple):
    """How a round ends, and who is paid what. Nobody is the `winner` of a draw."""

    ending: Ending
    winner: int | None
    paid: int


class Factor(NamedTuple):
    """A step from a total to a payment. Its `cause` is the `koikoi_bonus`, or "double_from"."""

    cause: str
    times: int
    plus: int


class Parts(NamedTuple):
    """The cards that a yaku counts, a wild cup's stand-in included, and its plain points."""

    cards: tuple[int, ...]
    base: int


def yaku_in_play(rules: Rules) -> tuple[Yaku, ...]:
    """The yaku that are on, and that the deck has the cards for."""
    deck = pack(rules.deck)
    return tuple(
        yaku
        for yaku in rules.yaku_table
        if yaku.points and _counted(rules, yaku, pack(yaku.cards) & deck, deck) >= yaku.needed
    )


def yaku_progress(view: View, seat: int) -> tuple[Progress, ...]:
    """A seat's progress in every yaku in play that a pile can make."""
    rules, pile, deck = view.rules, pack(view.piles[seat]), pack(view.rules.deck)
    within_reach = deck & ~pack(view.piles[1 - seat])
    scored = scored_yaku(view, seat)
    rows = []
    for yaku in yaku_in_play(rules):
        cards = scoring.yaku_cards(rules.packed, rules.yaku_table.index(yaku), view.month) & deck
        if cards:
            have, most = (_counted(rules, yaku, cards, held) for held in (pile, within_reach))
            possible = most >= yaku.needed and not pile & pack(yaku.spoiled_by)
            points = scored.get(yaku.key, 0)
            rows.append(Progress(yaku.key, unpack(cards), have, yaku.needed, possible, points))
    return tuple(rows)


def _counted(rules: Rules, yaku: Yaku, cards: int, pile: int) -> int:
    """How many of a yaku's cards a pile supplies, a wild cup's stand-in included."""
    count = (pile & cards).bit_count()
    if lacking := (pack(yaku.requires) & ~pile).bit_count():
        count = min(count, yaku.needed - lacking)
    if rules.sake_cup == "wild" and pile & SAKE_CUP and cards & ~pile:
        count += 1
    return count if yaku.each_more else min(count, yaku.needed)


def scored_yaku(view: View, seat: int) -> dict[str, int]:
    """The yaku in a seat's pile, with their points."""
    return view.rules.score(view.piles[seat], view.month, view.calls[seat]).yaku


def wild_card(view: View, seat: int) -> int | None:
    """The card that a seat's wild cup stands in for, if it adds anything."""
    pile = pack(view.piles[seat])
    _, stand_in = scoring.best_total(view.rules.packed, pile, view.month, view.calls[seat])
    return unpack(stand_in)[0] if stand_in else None


def yaku_parts(view: View, seat: int, key: str) -> Parts:
    """What one of a seat's yaku is made of."""
    rules = view.rules
    row, yaku = next(found for found in enumerate(rules.yaku_table) if found[1].key == key)
    counting = scoring.yaku_cards(rules.packed, row, view.month)
    counting |= pack(yaku.more_from) if yaku.each_more else 0
    held = {*view.piles[seat], wild_card(view, seat)}
    base = yaku.points_after_call if view.calls[seat] else 0
    return Parts(tuple(card for card in unpack(counting) if card in held), base or yaku.points)


def call_stakes(view: View) -> Stakes:
    """What rides on the player's choice between stopping and calling koi-koi."""
    seat, other = view.player, 1 - view.player
    return Stakes(
        view.stakes[seat],
        _paid_after_call(view, more=1),
        view.rules.payment(_safe_total(view, other) + 1, view.calls[other], view.calls[seat] + 1),
    )


def spoilers(view: View, seat: int) -> dict[str, list[int]]:
    """The seat's yaku that a card could still spoil, with the cards that would."""
    in_play = set(view.rules.deck).difference(*view.piles)
    scored = scored_yaku(view, seat)
    return {
        yaku.key: cards
        for yaku in view.rules.yaku_table
        if yaku.key in scored and (cards := sorted(in_play.intersection(yaku.spoiled_by)))
    }


def _safe_total(view: View, seat: int) -> int:
    """What the seat's total cannot fall below. From there, one more point lets it stop."""
    if not (at_risk := spoilers(view, seat)):
        return view.totals[seat]
    scored = scored_yaku(view, seat)
    safe = [yaku for yaku in view.rules.yaku_table if yaku.key in scored.keys() - at_risk]
    stands = any(not yaku.needs_another for yaku in safe)
    return sum(scored[yaku.key] for yaku in safe) if stands else 0


def run_out_after_call(view: View) -> Outcome:
    """What the round pays if the player calls, and the cards run out with the totals unchanged."""
    rules, seat = view.rules, view.player
    if rules.pay_held_yaku:
        return Outcome("held_yaku", seat, _paid_after_call(view, more=0))
    privilege = 0 if rules.privilege_needs_no_yaku else rules.points["dealer_privilege"]
    if privilege:
        return Outcome("dealer_privilege", view.dealer, privilege)
    return Outcome("draw", None, 0)


def _paid_after_call(view: View, more: int) -> int:
    """The player's payment once they have called, and their total has risen by `more`."""
    rules, seat = view.rules, view.player
    calls = view.calls[seat] + 1
    total = rules.score(view.piles[seat], view.month, calls).total  # A call can raise a viewing.
    return rules.payment(total + more, calls, view.calls[1 - seat])


def payment_factors(rules: Rules, total: int, calls: int, opponent_calls: int) -> list[Factor]:
    """The steps that raise a total to `rules.payment`, in order."""
    plus, for_one, for_total = (
        scoring.with_calls(rules.packed, points, calls, opponent_calls) for points in (0, 1, total)
    )
    doubling = rules.payment(total, calls, opponent_calls) // for_total if for_total else 1
    factors = Factor(rules.koikoi_bonus, for_one - plus, plus), Factor("double_from", doubling, 0)
    return [factor for factor in factors if factor.times > 1 or factor.plus]


def hands_ran_out(view: View) -> bool:
    """Whether the round has ended with nobody stopping."""
    return turns.hands_ran_out(view.packed, view.rules.packed)


def paid_points(view: View) -> tuple[int, int]:
    """What a finished round paid, by seat."""
    return view.packed.item(at.PAID), view.packed.item(at.PAID + 1)


def paid_yaku(view: View, winner: int) -> dict[str, int]:
    """The yaku, with their points, for which a finished round paid its winner."""
    scored = scored_yaku(view, winner)
    paid = (
        view.rules.yaku_table[row]
        for row in unpack(turns.paid_yaku(view.packed, view.rules.packed))
    )
    return {yaku.key: scored.get(yaku.key, yaku.points) for yaku in paid}


def ending(view: View) -> Ending:
    """How a finished round ended."""
    points = paid_points(view)
    if not any(points):
        return "draw" if hands_ran_out(view) else "both_lucky"
    paid = paid_yaku(view, points.index(max(points)))
    if "lucky_hand" in paid:
        return "lucky_hand"
    if "dealer_privilege" in paid:
        return "dealer_privilege"
    return "held_yaku" if hands_ran_out(view) else "stop"


def exact_ending(view: View) -> ExactEnding:
    """`ending`, or why a stop was no choice, or why a draw paid no dealer's privilege."""
    rules, plain = view.rules, ending(view)
    if plain == "stop" and not view.hand_sizes[view.player]:
        return "last_card"
    if plain == "stop" and 0 < rules.call_limit <= sum(view.calls):
        return "call_limit"
    return "privilege_forfeited" if plain == "draw" and rules.points["dealer_privilege"] else plain


def ended_by_luck(view: View) -> bool:
    """Whether a lucky hand, or two, ended the round before play."""
    return view.phase is Phase.OVER and ending(view) in ("lucky_hand", "both_lucky")


def lucky_cards(view: View) -> tuple[int, ...]:
    """The cards that make this seat's dealt hand lucky: its whole months, or its four pairs."""
    hand = pack(view.hand)
    if not ended_by_luck(view) or not match.is_lucky(view.rules.packed, hand):
        return ()
    return tuple(card for card in view.hand if not month_of(card) & ~hand) or view.hand


def bankrupt_seat(view: View) -> int | None:
    """The seat that has lost all its starting points, which ends the match."""
    least = min(view.scores)
    is_broke = view.phase is Phase.OVER and 0 < view.rules.starting_points <= -least
    return view.scores.index(least) if is_broke else None
