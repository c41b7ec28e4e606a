"""`heuristic`: plays for yaku, blocks the opponent's, and calls koi-koi when the odds favour it.

It looks no move ahead. `yaku_odds` says what each card is worth; this file says what to do.
"""

import numpy as np

from koikoi_agents.baselines.yaku_odds import next_rise, value_cards
from koikoi_agents.player import DeterministicPlayer
from koikoi_env.arrays import Floats, Ints
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import (
    NUM_CARDS,
    at,
    count,
    hand_size,
    kernel,
    legal_actions,
    lowest,
    month_of,
    months_of,
    opt,
    payment,
    stake,
    unseen_cards,
)

# What a play is worth, as shares of its cards' worth. The constants were fitted by play.
BANKED = 0.15  # the hand card that a capture brings home
TAKEN = 0.05  # the field card that it takes,
SNATCHED = 5.5  # and more if the opponent could have taken it next
DISCARDED = 0.05  # a card left on the field,
EXPOSED = 1.2  # and more if the opponent can take it
UNGUARDED = 0.59  # the unseen cards of a month, once the hand has no card left to take them with
PAIRED = 0.076  # a discard that another card in the hand can take back
DISCARD_COST = 0.1  # in points

# The koi-koi decision.
OPPONENT_RISE = 1.2  # corrects the odds of `next_rise`, since the opponent chooses its cards
OPPONENT_FIRST = 0.6  # if both totals would rise, the chance that the opponent's does first
FURTHER_CALLS = 2.0  # how much calling again and again multiplies a win


class HeuristicAgent(DeterministicPlayer):
    """Weighs each card by the yaku that it could decide, for either seat."""

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions = np.empty(len(views), np.int64)
        worth = np.empty(NUM_CARDS, np.float32)
        _heuristic_actions(views.packed, views.rules.packed, worth, actions)
        return actions


@kernel
def heuristic_action(view: Ints, rules: Ints, worth: Floats) -> int:
    """The player's action. Given a whole game, it still reads only what the player can see."""
    legal = legal_actions(view)
    best, best_score = lowest(legal), -np.inf
    if count(legal) == 1:
        return best
    if view[at.PHASE] == at.DECIDING:
        keep = stake(view, rules, view[at.PLAYER])
        return at.KOIKOI if _worth_of_calling(view, rules) > keep else at.STOP

    value_cards(view, rules, months_of(legal), worth)
    while legal:
        card = lowest(legal)
        score = (
            _score_play(view, rules, worth, card) if view[at.PHASE] == at.PLAYING else worth[card]
        )
        if score > best_score:
            best, best_score = card, score
        legal &= legal - 1
    return best


@kernel
def _score_play(view: Ints, rules: Ints, worth: Floats, card: int) -> float:
    player, month = view[at.PLAYER], month_of(card)
    unseen = unseen_cards(view, rules, player)
    # Roughly the chance that the opponent holds or draws a card of this month in its next turn.
    threat = min(
        count(unseen & month) * (hand_size(view, rules, 1 - player) + 1) / count(unseen), 1.0
    )
    own: float = worth[card]
    matches = view[at.FIELD] & month
    mates = view[at.HAND + player] & month & ~(1 << card)

    if matches:
        taken = _best(worth, matches) if count(matches) == 2 else _summed(worth, matches)
        return BANKED * own + (TAKEN + SNATCHED * threat) * taken
    loss = DISCARD_COST + (DISCARDED + EXPOSED * threat) * own
    if mates:
        return PAIRED * (1 - threat) * (own + _best(worth, mates)) - loss
    return -loss - UNGUARDED * _best(worth, unseen & month)


@kernel
def _best(worth: Floats, cards: int) -> float:
    best = 0.0
    while cards:
        best = max(best, worth[lowest(cards)])
        cards &= cards - 1
    return best


@kernel
def _summed(worth: Floats, cards: int) -> float:
    total = 0.0
    while cards:
        total += worth[lowest(cards)]
        cards &= cards - 1
    return total


@kernel
def _worth_of_calling(view: Ints, rules: Ints) -> float:
    """The points to expect from a call: a race to the next rise, for the raised payments."""
    player, opponent = view[at.PLAYER], 1 - view[at.PLAYER]
    own_chance, own_rise = next_rise(view, rules, player)
    their_chance, their_rise = next_rise(view, rules, opponent)
    their_chance = min(OPPONENT_RISE * their_chance, 1.0)
    win = own_chance * (1 - OPPONENT_FIRST * their_chance)
    lose = their_chance * (1 - (1 - OPPONENT_FIRST) * own_chance)

    own_calls, their_calls = view[at.CALLS + player] + 1, view[at.CALLS + opponent]
    won = payment(rules, view[at.TOTAL + player] + int(own_rise + 0.5), own_calls, their_calls)
    lost = payment(rules, view[at.TOTAL + opponent] + int(their_rise + 0.5), their_calls, own_calls)
    drawn: int = rules[opt.POINTS + opt.DEALER_PRIVILEGE] * (1 if view[at.DEALER] == player else -1)
    return FURTHER_CALLS * win * won - lose * lost + (1 - win - lose) * drawn


@kernel
def _heuristic_actions(views: Ints, rules: Ints, worth: Floats, actions: Ints) -> None:
    for i in range(len(views)):
        actions[i] = heuristic_action(views[i], rules, worth)
