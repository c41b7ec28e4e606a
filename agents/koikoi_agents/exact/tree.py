"""`GameTree`: a whole round in sequence form (von Stengel 1996), for small enough rules."""

import numpy as np
from tqdm import tqdm

from koikoi_agents.exact import walk
from koikoi_agents.exact.deals import Twins, all_deals, estimated_size
from koikoi_agents.exact.keys import alike_actions
from koikoi_agents.exact.walk import Table
from koikoi_agents.memory import free_bytes
from koikoi_env import Game, KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.kernels import at

MAX_SETS = 12_000_000
MAX_ENDINGS = 1_000_000_000
_SMALLER_RULES = "take fewer cards, as the presets tiny, small and medium do"
_BYTES_A_SET = 350  # with its share of the endings, and of the solver's arrays
_STEPS_A_TURN = 4  # a play, two picks and a decision
_DEALS_AT_ONCE = 200


class GameTree:
    """With `merge_twins`, cards that no rule tells apart are one card, and the tree is far smaller.

    That is exact for solving, and for measuring an agent that treats twins alike.
    """

    def __init__(self, rules: Rules, merge_twins: bool, progress: bool = False) -> None:
        expected, twins = self.checked_size(rules, merge_twins), _twins(rules, merge_twins)
        self.rules, self.alike = rules, alike_actions(twins)
        self._deals = all_deals(rules, twins)
        self._state = Game(rules, 0).packed  # for its round and month
        self._used = np.zeros(4, np.int64)
        self._used[walk.SEQUENCES] = 2
        self._steps = 2 * rules.hand_size * _STEPS_A_TURN
        self.sets: Table = np.empty(0, walk.SET)
        self._paths: Table = np.empty((0, 2 * self._steps), np.int8)
        self.endings: Table = np.empty(4 * expected + 1, walk.ENDING)
        self._walk(expected, progress)

        sets, self.num_sequences, endings, dealt = self._used.tolist()
        self.sets[sets]["first"] = self.num_sequences
        # Where each set's sequences start, and then where the last one's end.
        self.starts: Table = self.sets["first"][: sets + 1].copy()
        self.sets, self.endings = self.sets[:sets], self.endings[:endings]
        self.endings["points"] /= dealt

    @staticmethod
    def checked_size(rules: Rules, merge_twins: bool, cure: str = _SMALLER_RULES) -> int:
        """About how many information sets with a choice there are, if there are not too many."""
        if rules.rounds > 1:
            raise KoiKoiError(
                f"only single rounds can be worked out exactly, not matches of {rules.rounds}: "
                "set the rule rounds=1"
            )
        sets, endings = estimated_size(rules, _twins(rules, merge_twins))
        if sets > MAX_SETS or endings > MAX_ENDINGS:
            raise KoiKoiError(
                f"{rules.name} is too large to work out exactly: it has about {_about(sets)} "
                f"information sets and {_about(endings)} ways to end, and the limits are "
                f"{MAX_SETS:,} and {MAX_ENDINGS:,}; {cure}"
            )
        return int(sets)

    def views(self, sets: Ints, dealer: int) -> ViewBatch:
        """What the player sees at some information sets, when seat `dealer` dealt."""
        views = np.empty((len(sets), at.VIEW_SIZE), np.int64)
        deals, paths = self._deals.cards[self.sets["deal"][sets]], self._paths[sets]
        walk.replay_views(self.rules.packed, deals, paths, dealer, self._state, views)
        return ViewBatch(self.rules, views)

    def _walk(self, expected_sets: int, progress: bool) -> None:
        stack = np.zeros((self._steps + 1, walk.FRAME_SIZE), np.int64)
        path = np.empty(2 * self._steps, np.int8)
        index = self._make_room(expected_sets * 5 // 4 + 100)
        done, total = 0, len(self._deals.cards)
        with tqdm(total=total, unit=" deals", leave=False, disable=not progress) as bar:
            while done < total:
                stop = min(done + _DEALS_AT_ONCE, total)
                done = walk.walk_deals(
                    self.rules.packed, self.alike, *self._deals, done, stop, self._state,
                    stack, path, index, self.sets, self._paths, self.endings, self._used,
                )  # fmt: skip
                if self._used[walk.SETS] + 1 >= len(self.sets):
                    index = self._make_room(len(self.sets) * 3 // 2)
                elif done < stop:
                    _check_memory(self.rules, 2 * self.endings.nbytes)
                    self.endings = _grown(self.endings, 2 * len(self.endings))
                bar.update(done - bar.n)

    def _make_room(self, sets: int) -> Table:
        """Grow the tables of information sets, and return a new index of them."""
        _check_memory(self.rules, (sets - len(self.sets)) * _BYTES_A_SET)
        self.sets, self._paths = _grown(self.sets, sets), _grown(self._paths, sets)
        index = np.full(1 << (sets * 3 // 2).bit_length(), -1, np.int32)
        walk.fill_index(index, self.sets[: self._used[walk.SETS]])
        return index


def is_small_enough(rules: Rules, merge_twins: bool = False, most_sets: int = MAX_SETS) -> bool:
    """Whether the tree can be built, with about `most_sets` information sets at most."""
    try:
        return GameTree.checked_size(rules, merge_twins) <= most_sets
    except KoiKoiError:
        return False


def _twins(rules: Rules, merged: bool) -> Twins:
    return rules.twins if merged else tuple((card,) for card in rules.deck)


def _grown(table: Table, rows: int) -> Table:
    grown = np.empty((rows, *table.shape[1:]), table.dtype)
    grown[: len(table)] = table
    return grown


def _about(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}" if number < 1e12 else f"{number:.0e}".replace("+", "")


def _check_memory(rules: Rules, more: int) -> None:
    if more > (free := free_bytes()):
        raise KoiKoiError(
            f"the tree of {rules.name} needs about {more / 1e9:.1f} GB more memory, "
            f"and {free / 1e9:.1f} GB are free"
        )
