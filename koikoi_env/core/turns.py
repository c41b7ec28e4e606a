"""A turn: play a card, draw a card, and stop or call koi-koi if the yaku total rose."""

from koikoi_env.arrays import Ints
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import count, month_of
from koikoi_env.core.jit import kernel
from koikoi_env.core.match import end_round
from koikoi_env.core.turn_log import log_call, log_card, logged_call
from koikoi_env.core.yaku import best_total, payment, scoring_yaku


@kernel
def _player(state: Ints) -> int:
    """The seat to move. The mask spares each index that uses it a test for negatives."""
    return int(state[at.PLAYER] & 1)


@kernel
def legal_actions(state: Ints) -> int:
    """The player's actions, as a set. Empty once the round is over."""
    phase = state[at.PHASE]
    cards = state[at.HAND + _player(state)]
    picks = state[at.FIELD] & month_of(state[at.PENDING] & 63)
    picking = (phase == at.PICKING_FOR_PLAYED) | (phase == at.PICKING_FOR_DRAWN)
    decisions = 1 << at.STOP | 1 << at.KOIKOI
    # Without branches: from one game of a batch to the next, the phase cannot be predicted.
    return int(cards * (phase == at.PLAYING) | picks * picking | decisions * (phase == at.DECIDING))


@kernel
def play(state: Ints, rules: Ints, action: int) -> int:
    """Take a legal action, run on to the round's next decision, and return what is legal there."""
    phase = state[at.PHASE]
    if phase == at.DECIDING:
        if action == at.STOP:
            _stop(state, rules)
        else:
            _call(state, rules)
    elif phase == at.PICKING_FOR_DRAWN:
        _pick(state, action)
        _end_turn(state, rules)
    elif place_card(state, action):
        draw(state, rules)
    return legal_actions(state)


@kernel
def place_card(state: Ints, action: int) -> bool:
    """The half of a turn before the draw: play from the hand, or pick. True if the draw is due."""
    if state[at.PHASE] == at.PICKING_FOR_PLAYED:
        _pick(state, action)
        return True
    player, card = _player(state), 1 << action
    state[at.HAND + player] ^= card
    state[at.PLAYED + player] |= card
    state[at.PASSED + player] |= state[at.FIELD] & ~month_of(action)
    discarding = not state[at.FIELD] & month_of(action)
    state[at.DISCARDED + player] |= card * discarding
    state[at.DECLINED + player] |= state[at.FIELD] * discarding
    return _meet_field(state, action, False)


@kernel
def draw(state: Ints, rules: Ints) -> None:
    """The other half: turn up the top card of the stock."""
    if _meet_field(state, state[rules[opt.STOCK_START] + state[at.TURN]], True):
        _end_turn(state, rules)


@kernel
def _meet_field(state: Ints, card: int, drawn: bool) -> bool:
    """Let a card meet those of its month on the field. False if the player must pick first."""
    matches = state[at.FIELD] & month_of(card)
    if count(matches) == 2:
        state[at.PHASE] = at.PICKING_FOR_DRAWN if drawn else at.PICKING_FOR_PLAYED
        state[at.PENDING] = card
        log_card(state, card, 0, drawn)
        return False
    _capture(state, card, matches)
    log_card(state, card, matches, drawn)
    return True


@kernel
def _pick(state: Ints, picked: int) -> None:
    _capture(state, state[at.PENDING], 1 << picked)
    log_card(state, state[at.PENDING], 1 << picked, state[at.PHASE] == at.PICKING_FOR_DRAWN)
    state[at.PENDING] = at.NO_CARD


@kernel
def _capture(state: Ints, card: int, captured: int) -> None:
    """The card takes `captured` to the pile with it, or stays on the field if that is empty."""
    taken = (1 << card | captured) * (captured != 0)
    state[at.FIELD] = (state[at.FIELD] | 1 << card) & ~taken
    state[at.PILE + _player(state)] |= taken


@kernel
def _end_turn(state: Ints, rules: Ints) -> None:
    player = _player(state)
    before = state[at.TOTAL + player]
    _retotal(state, rules)
    if state[at.TOTAL + player] <= before:
        _pass_turn(state, rules)
    elif _may_call(state, rules):
        state[at.PHASE] = at.DECIDING
    else:
        _stop(state, rules)


@kernel
def _retotal(state: Ints, rules: Ints) -> None:
    player = _player(state)
    pile, calls = state[at.PILE + player], state[at.CALLS + player]
    state[at.TOTAL + player] = best_total(rules, pile, state[at.MONTH], calls)[0]


@kernel
def _may_call(state: Ints, rules: Ints) -> bool:
    if 0 < rules[opt.CALL_LIMIT] <= state[at.CALLS] + state[at.CALLS + 1]:
        return False
    return bool(state[at.HAND + state[at.PLAYER]])


@kernel
def _call(state: Ints, rules: Ints) -> None:
    state[at.CALLS + state[at.PLAYER]] += 1
    log_call(state)
    _retotal(state, rules)  # Calling can raise the viewings, which is no rise in the next turn.
    _pass_turn(state, rules)


@kernel
def _stop(state: Ints, rules: Ints) -> None:
    end_round(state, rules, state[at.PLAYER], stake(state, rules, state[at.PLAYER]))


@kernel
def stake(state: Ints, rules: Ints, seat: int) -> int:
    """What a seat would be paid if it stopped with the total it has."""
    calls, other_calls = state[at.CALLS + seat], state[at.CALLS + 1 - seat]
    return payment(rules, state[at.TOTAL + seat], calls, other_calls)


@kernel
def _pass_turn(state: Ints, rules: Ints) -> None:
    state[at.TURN] += 1
    if hands_ran_out(state, rules):
        _run_out(state, rules)
    else:
        state[at.PLAYER] ^= 1
        state[at.PHASE] = at.PLAYING


@kernel
def hands_ran_out(state: Ints, rules: Ints) -> bool:
    """Whether the round has ended with nobody stopping."""
    return bool(state[at.TURN] == 2 * rules[opt.HAND_SIZE])


@kernel
def _run_out(state: Ints, rules: Ints) -> None:
    if _pays_held_yaku(state, rules):
        holder = _last_holder(state)
        end_round(state, rules, holder, stake(state, rules, holder))
    else:
        forfeited = rules[opt.PRIVILEGE_NEEDS_NO_YAKU] and state[at.TOTAL] + state[at.TOTAL + 1]
        privilege = 0 if forfeited else rules[opt.POINTS + opt.DEALER_PRIVILEGE]
        end_round(state, rules, state[at.DEALER], privilege)


@kernel
def _pays_held_yaku(state: Ints, rules: Ints) -> bool:
    return bool(rules[opt.PAY_HELD_YAKU] and state[at.TOTAL] + state[at.TOTAL + 1])


@kernel
def _last_holder(state: Ints) -> int:
    """Of the seats that have a yaku, the one that called last."""
    holder: int = state[at.DEALER] if state[at.TOTAL + state[at.DEALER]] else 1 - state[at.DEALER]
    for turn in range(state[at.TURN]):
        seat = (state[at.DEALER] + turn) & 1
        if logged_call(state[at.TURN_LOG + turn]) and state[at.TOTAL + seat]:
            holder = seat
    return holder


@kernel
def paid_yaku(state: Ints, rules: Ints) -> int:
    """The set of yaku that a finished round paid for."""
    if not state[at.PAID]:
        return 0
    if not state[at.PLAYED + state[at.DEALER]]:
        return 1 << opt.LUCKY_HAND
    if hands_ran_out(state, rules) and not _pays_held_yaku(state, rules):
        return 1 << opt.DEALER_PRIVILEGE
    winner = int(state[at.PAID + 1] > 0)
    pile, month = state[at.PILE + winner], state[at.MONTH]
    _, stand_in = best_total(rules, pile, month, state[at.CALLS + winner])
    return scoring_yaku(rules, pile, stand_in, month)
