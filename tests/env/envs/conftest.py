import numpy as np
import pytest

from koikoi_env import Deal


def _deal(hands, field, first_draws=()):
    used = {*hands[0], *hands[1], *field, *first_draws}
    return Deal(0, hands, field, [*first_draws, *(card for card in range(48) if card not in used)])


@pytest.fixture
def lucky_deal():
    """Seat 0 holds all of January, which `lucky_hand` pays for as it is dealt."""
    hands = [0, 1, 2, 3, 4, 8, 12, 16], [5, 9, 13, 17, 20, 24, 28, 32]
    return _deal(hands, [6, 10, 14, 18, 21, 25, 29, 33])


@pytest.fixture
def quick_deal():
    """Seat 0 deals, and has a flower viewing on its first turn if it plays card 8."""
    hands = [8, 10, 14, 18, 22, 26, 38, 42], [5, 13, 17, 21, 25, 29, 37, 41]
    return _deal(hands, [2, 6, 11, 15, 19, 23, 27, 34], [32])


@pytest.fixture
def choose():
    """Draws a legal action from a mask, or one from each row of masks."""
    rng = np.random.default_rng(0)
    return lambda masks: (rng.uniform(1, 2, masks.shape) * masks).argmax(-1)
