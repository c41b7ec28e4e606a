"""Why no game can reach a position. Each check names the keys that the user should look at."""

from collections.abc import Iterator
from itertools import combinations

from koikoi_env.cards import CARDS
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import month_of, pack, unpack
from koikoi_env.display.text import counted
from koikoi_env.errors import KoiKoiError
from koikoi_env.position.position import MONTHS, OPPONENT, YOU, Position

_PILES = ("pile", "opponent_pile")
_CALLS = ("calls", "opponent_calls")
_MOST_PILES_SEARCHED = 5000


def check(position: Position) -> None:
    _check_deck(position)
    _check_months(position)
    _check_question(position)
    _check_counts(position)
    _check_captures(position)
    _check_discards(position)
    _check_calls(position, YOU)
    _check_calls(position, OPPONENT)
    _check_match(position)


def own_total(position: Position, total_before: int | None) -> int:
    """Your total as the game holds it: until a turn ends, that is what it was at its start."""
    pile, calls = position.piles[YOU], position.calls[YOU]
    now = position.total(pile, calls)
    if position.phase != at.PICKING_FOR_DRAWN:
        if total_before is not None:
            raise KoiKoiError("total_before belongs only with drawn")
        return now
    earlier = [pile, *_less_a_pair(pile), *(pile ^ m for m in MONTHS if pile & m == m)]
    totals = sorted(
        {
            position.total(cards, calls)
            for cards in earlier
            if (_can_have_risen(position, cards, calls) if calls else not position.total(cards, 0))
        }
    )
    if not totals:
        raise KoiKoiError("pile had a yaku before this turn, so you have called: give calls")
    if total_before in totals or (total_before is None and len(totals) == 1):
        return totals[0] if total_before is None else total_before
    raise KoiKoiError(
        "give total_before, your yaku total before you played this turn's card, as "
        + " or ".join(map(str, totals))
    )


def _check_deck(position: Position) -> None:
    given = position.laid | position.hand | position.pending
    if strangers := given & ~pack(position.rules.deck):
        raise KoiKoiError(f"the deck of these rules does not have {_names(strangers)}")


def _check_months(position: Position) -> None:
    for month in MONTHS:
        lying = position.field & month
        if lying == month:
            raise KoiKoiError(f"field has all four {_plant(month)} cards, which is dealt again")
        for key, pile in zip(_PILES, position.piles, strict=True):
            if (pile & month).bit_count() % 2:
                raise KoiKoiError(
                    f"{key} has an odd number of {_plant(month)} cards ({_names(pile & month)}), "
                    "but a capture takes two or four of a month"
                )
        if lying.bit_count() == 2 and position.laid & month == month:
            raise KoiKoiError(
                f"field has two {_plant(month)} cards and the other two are captured, "
                "but then one of the two would have captured the other"
            )


def _check_question(position: Position) -> None:
    if position.pending:
        (card,) = unpack(position.pending)
        matches = (position.field & month_of(card)).bit_count()
        if matches != 2:
            raise KoiKoiError(
                f"there is nothing to pick: {CARDS[card]} meets {counted(matches, 'card')} "
                "of its month on the field, and only two give a choice"
            )
    elif not position.hand:
        reason = "a player stops unasked" if position.phase == at.DECIDING else "there is no move"
        raise KoiKoiError(f"hand is empty, and with an empty hand {reason}")
    elif position.phase == at.DECIDING:
        if not position.total(position.piles[YOU], position.calls[YOU]):
            raise KoiKoiError("there is nothing to decide: pile has no yaku")
        if 0 < position.rules.call_limit == sum(position.calls):
            raise KoiKoiError("there is nothing to decide: these rules allow no further call")


def _check_counts(position: Position) -> None:
    held, due = position.hand.bit_count(), position.face_up_if_dealer
    if position.own_turns < 0:
        when = "" if position.phase == at.PLAYING else " once you have played"
        most = held + position.own_turns
        raise KoiKoiError(f"hand has {held} cards, but it holds at most {most}{when}")
    if position.face_up not in (due, due + 2):
        waiting = position.pending.bit_count()
        raise KoiKoiError(
            f"with {counted(held, 'card')} in hand, the field and both piles hold "
            f"{due - waiting} cards if you dealt and {due + 2 - waiting} if the opponent did, "
            f"not {position.face_up - waiting}"
        )
    if not position.is_playable(position.hand):
        raise KoiKoiError("under these rules, this hand is paid at once or dealt again")


def _check_captures(position: Position) -> None:
    this_turn = {at.PICKING_FOR_DRAWN: 1, at.DECIDING: 2}.get(position.phase, 0)
    dealt = position.dealt_to_field().bit_count()
    for seat, pile in enumerate(position.piles):
        placed = 2 * position.turns[seat] + this_turn * (seat == YOU)
        # Each card played or drawn takes one pair, or two where three of a month were dealt.
        triples = max(pile.bit_count() // 2 - placed, 0)
        dealt += 3 * triples
        if triples > min(placed, sum(pile & month == month for month in MONTHS)):
            raise KoiKoiError(
                f"{_PILES[seat]} has {pile.bit_count()} cards, too many for a player who has "
                f"played and drawn {counted(placed, 'card')}"
            )
    if dealt > position.rules.field_size:
        raise KoiKoiError(
            f"this takes {dealt} cards dealt to the field, not {position.rules.field_size}: "
            "two or three of a month lie together only from the deal"
        )


def _check_discards(position: Position) -> None:
    discarded, turns = position.opponent_discarded, position.turns[OPPONENT]
    if discarded.bit_count() > turns:
        raise KoiKoiError(
            f"opponent_discarded has {counted(discarded.bit_count(), 'card')}, "
            f"but the opponent has had {counted(turns, 'turn')}"
        )
    for month in MONTHS:
        cards = discarded & month
        pairs = (position.laid & ~position.field & month).bit_count() // 2
        captured_too_often = (cards & ~position.field).bit_count() > pairs
        if cards & position.dealt_to_field() or captured_too_often:
            raise KoiKoiError(
                f"the opponent cannot have discarded {_names(cards)}: "
                "a card that meets another of its month captures"
            )
    if not position.is_playable(discarded):
        raise KoiKoiError("opponent_discarded is a hand that these rules pay at once")


def _check_calls(position: Position, seat: int) -> None:
    pile, calls, turns = position.piles[seat], position.calls[seat], position.turns[seat]
    deciding = seat == YOU and position.phase == at.DECIDING
    just_rose = deciding or (seat == YOU and position.phase == at.PICKING_FOR_DRAWN)
    total = position.total(pile, calls)
    if calls > turns:
        raise KoiKoiError(f"{_CALLS[seat]} is {calls} after only {counted(turns, 'turn')}")
    if total and not calls and not just_rose:
        or_decide = ", or decide = true if you are choosing now" if seat == YOU else ""
        raise KoiKoiError(
            f"{_PILES[seat]} has a yaku, so the round goes on only after a call: "
            f"give {_CALLS[seat]}{or_decide}"
        )
    if not _can_have_risen(position, pile, calls + deciding):
        problem = f"cannot have raised its total {counted(calls + deciding, 'time')}"
        raise KoiKoiError(
            f"{_CALLS[seat]} is {calls}{' and you are deciding' if deciding else ''}, "
            f"but {_PILES[seat]} {problem if total else 'has no yaku'}"
        )


def _can_have_risen(position: Position, pile: int, times: int) -> bool:
    """Whether some order of captures raises the total so often. A huge search answers yes."""
    # Only these can have taken every yaku away.
    spoilers = pack(
        card
        for yaku in position.rules.yaku_table
        if yaku.points
        for card in yaku.spoiled_by + (yaku.cards if position.rules.yaku and yaku.replaces else ())
    )
    stack = [(pile, times)]
    seen: set[tuple[int, int]] = set()
    while stack:
        cards, rises = step = stack.pop()
        if not rises or len(seen) > _MOST_PILES_SEARCHED:
            return True
        total = position.total(cards, rises - 1)
        if step not in seen and (total or _may_have_scored(position, cards, spoilers)):
            seen.add(step)
            steps = [
                (before, rises - (position.total(before, rises - 1) < total))
                for before in _less_a_pair(cards)
            ]
            stack += sorted(steps, key=lambda step: -step[1])
    return False


def _may_have_scored(position: Position, pile: int, spoilers: int) -> bool:
    if position.rules.yaku:  # Rows of one's own can interact in ways that no shortcut covers.
        return bool(pile & spoilers)
    return bool(position.total(pile & ~spoilers, 0))


def _less_a_pair(pile: int) -> Iterator[int]:
    for month in MONTHS:
        for pair in combinations(unpack(pile & month), 2):
            yield pile ^ pack(pair)


def _check_match(position: Position) -> None:
    rules, calls = position.rules, sum(position.calls)
    if 0 < rules.call_limit < calls:
        raise KoiKoiError(f"there are {calls} calls, but these rules allow {rules.call_limit}")
    if position.round > rules.rounds:
        raise KoiKoiError(
            f"round is {position.round}, but these rules play {counted(rules.rounds, 'round')}: "
            "set the rule rounds"
        )
    if abs(position.score) > (position.round - 1) * rules.max_payment:
        raise KoiKoiError(f"score cannot be {position.score} before round {position.round} ends")
    if 0 < rules.starting_points <= abs(position.score):
        raise KoiKoiError(f"score is {position.score}, so one player is out of points already")


def _plant(month: int) -> str:
    return CARDS[unpack(month)[0]].plant.en


def _names(cards: int) -> str:
    return ", ".join(str(CARDS[card]) for card in unpack(cards))
