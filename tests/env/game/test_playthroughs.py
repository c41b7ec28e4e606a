"""Committed games that pin what a seed deals and what each seat observes.

A failure means that old seeds or trained weights no longer mean what they did. If that is
intended, write the files again with `python tests/game/test_playthroughs.py`.
"""

import hashlib
from pathlib import Path

import pytest

from koikoi_env import CARDS, BatchEnv, Game, Rules
from koikoi_env.core.observation import VERSION
from koikoi_env.game.actions import action_name
from support import PRESETS

FOLDER = Path(__file__).parent / "playthroughs"
SEED = 2023


def digest(*arrays):
    return hashlib.sha256(repr([array.tolist() for array in arrays]).encode()).hexdigest()[:8]


def codes(cards):
    return " ".join(CARDS[card].code for card in cards)


def playthrough(preset):
    game = Game(Rules.load(preset, rounds=2), SEED + sorted(PRESETS).index(preset))
    yield f"{game.rules.name}, observation version {VERSION}"
    yield "Each move: digests of both seats' observations and masks, player, legal actions, action."
    while not game.over:
        deal, moves = game.current_round.deal, len(game.current_round.actions)
        if not moves:
            yield f"\nscores {game.scores}, dealer {deal.dealer}"
            yield from (f"hand   {codes(hand)}" for hand in deal.hands)
            yield from (f"field  {codes(deal.field)}", f"stock  {codes(deal.stock)}")
        legal = game.legal_actions()
        action = legal[moves % len(legal)]
        seen = " ".join(digest(*game.view(seat).observe()) for seat in (0, 1))
        yield f"{seen} {game.player} {legal} {action_name(action)}"
        game.play(action)
    yield f"\nscores {game.scores}"

    env = BatchEnv(4, game.rules, SEED)
    step = env.reset()
    for _ in range(100):
        step = env.step(step.action_mask.argmax(1))
    yield f"BatchEnv after 100 steps: {digest(*step)}"


@pytest.mark.parametrize("preset", sorted(PRESETS))
def test_the_playthrough_is_unchanged(preset):
    committed = (FOLDER / f"{preset}.txt").read_text(encoding="utf-8")
    assert "\n".join(playthrough(preset)).splitlines() == committed.splitlines()


if __name__ == "__main__":
    for name in sorted(PRESETS):
        (FOLDER / f"{name}.txt").write_text("\n".join(playthrough(name)) + "\n", encoding="utf-8")
