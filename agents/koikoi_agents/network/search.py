"""Look-ahead: try each action in sampled worlds, let the network play on, and ask its critic."""

import numpy as np

from koikoi_agents.network.beliefs import likely_worlds
from koikoi_agents.network.evaluate import best_actions, expected_results, policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_env import Rules, View
from koikoi_env.arrays import Floats, Ints
from koikoi_env.game.view import observe_batch
from koikoi_env.kernels import advance_all, at, find_legal

TURNS = 3  # Fewer lean too much on the critic, and more only add noise.
_CANDIDATES = 3
_LOGIT_GAP = 7  # Moves further than this below the policy's choice are not tried.
_TWINS = 1e-3  # Logits this close are those of interchangeable chaff.
_TRUST = 0.008  # what a unit of logit is worth, as a share of the reward scale


def searched_action(weights: Weights, view: View, logits: Floats, worlds: int, stream: Ints) -> int:
    """The policy's choice, unless looking ahead shows a runner-up to be clearly better."""
    actions = _candidates(logits)
    if len(actions) == 1:
        return int(actions[0])
    values = look_ahead(weights, view, actions, worlds, stream)
    gains = values - values[0]
    sure_gains = gains.mean(1) - gains.std(1) / np.sqrt(worlds)
    return int(actions[np.argmax(sure_gains + _TRUST * weights.reward_scale * logits[actions])])


def _candidates(logits: Floats) -> Ints:
    chosen = [best_actions(logits[None])[0]]
    for action in np.argsort(-logits, kind="stable"):
        if len(chosen) == _CANDIDATES or logits[action] < logits[chosen[0]] - _LOGIT_GAP:
            break
        if np.abs(logits[chosen] - logits[action]).min() > _TWINS:
            chosen.append(action)
    return np.array(chosen, np.int64)


def look_ahead(weights: Weights, view: View, actions: Ints, worlds: int, stream: Ints) -> Floats:
    """What each action brings the view's seat (rows) in each world (columns).

    After the action, both seats play the network's choice from their own observations, until
    TURNS turns or the round are over. Every action meets the same worlds, so that luck cancels.
    """
    rules = view.rules
    if weights.rules.rounds == 1 and rules.rounds > 1:  # Its critic knows nothing of later rounds.
        rules = Rules.load(rules, rounds=view.round)
    states = np.tile(likely_worlds(weights, view, worlds, stream), (len(actions), 1))
    rows, chosen = np.arange(len(states)), np.repeat(actions, worlds)
    last_turn = view.packed[at.TURN] + TURNS
    while len(rows):
        advance_all(states, rules.packed, rows, chosen)
        live = (states[rows, at.PHASE] != at.MATCH_OVER) & (states[rows, at.ROUND] == view.round)
        rows = rows[live & (states[rows, at.TURN] < last_turn)]
        legal = np.empty(len(rows), np.int64)
        find_legal(states, rows, legal)
        chosen = np.log2(legal).astype(np.int64)  # right wherever only one action is legal
        choices = np.flatnonzero(legal & (legal - 1))
        games = states[rows[choices]]
        observations, _ = observe_batch(games, rules, games[:, at.PLAYER].copy())
        chosen[choices] = best_actions(policy_logits(weights, observations))

    results = expected_results(weights, rules, states) * (1 - 2 * view.seat)
    if weights.objective == "points":
        results -= view.scores[view.seat]
    return results.reshape(len(actions), worlds)
