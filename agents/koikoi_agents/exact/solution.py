"""`Solution`: a solved round as an agent, and its file, which is safetensors and holds no code."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy

from koikoi_agents.exact.keys import NO_CHOICE, alike_actions, find_keys
from koikoi_agents.exact.sequence_form import Responses, get_chances
from koikoi_agents.exact.tree import GameTree
from koikoi_agents.exact.walk import Table
from koikoi_agents.identity import Files, safetensors_metadata, weights_file
from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles, sampled_actions
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.config.files import (
    PathLike,
    atomic_write,
    check_version,
    check_writable,
    read_bytes,
    user_path,
)
from koikoi_env.errors import refusing_damage
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.agent import checked_views
from koikoi_env.game.rules import stored_rules

VERSION = 1
FILE_LIMIT = 2**30
METADATA_KEY = "koikoi-solution"
_TYPES = {"keys": "int64", "firsts": "int32", "chances": "float32"}
_FIGURES = ("value", "exploitability", "iterations", "information_sets")
_BETWEEN_ROUNDS = ("rounds", "starting_points", "deal_passes_after_draw", "deal_alternates")


class Solution(Player):
    """Plays a solved round's mixed strategy.

    The dealer's `dealer_value` in a round against itself is within twice its `exploitability`
    of the game's true value.
    """

    has_policy = True

    def __init__(
        self, arrays: Mapping[str, Table], about: Mapping[str, Any], name: str = "the solution"
    ) -> None:
        super().__init__(name=name)
        self._arrays, self._about = arrays, about
        self.rules = stored_rules(about["rules"])
        self.dealer_value = float(about["value"])
        self.exploitability = float(about["exploitability"])
        self.iterations = about["iterations"]
        self._alike = alike_actions(self.rules.twins)
        self._fitting = {self.rules}

    @classmethod
    def of(cls, tree: GameTree, strategy: Table, found: Responses, iterations: int) -> Self:
        order = np.argsort(tree.sets["key"])
        arrays = {
            "keys": tree.sets["key"][order],
            "firsts": tree.starts[order],
            "chances": strategy,
        }
        figures = found.dealer_value, max(found.exploitability, 0.0), iterations, len(order)
        about: dict[str, Any] = {"version": VERSION, **dict(zip(_FIGURES, figures, strict=True))}
        about["rules"] = tree.rules.to_dict()
        return cls(arrays, about | {"sha256": _sha256(arrays, about)})

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        return sampled_actions(self.policy(views), streams)

    def policy(self, views: ViewBatch) -> Doubles:
        self._check_rules(checked_views(views).rules)
        keys = np.empty(len(views), np.int64)
        find_keys(views.packed, self._alike, keys)
        firsts, choosing = np.full(len(views), -1, np.int64), np.flatnonzero(keys != NO_CHOICE)
        known = self._arrays["keys"]
        places = np.searchsorted(known, keys[choosing])
        if (places == len(known)).any() or (known[places] != keys[choosing]).any():
            raise KoiKoiError(
                "a solution plays by the round's whole history, which a typed position lacks"
            )
        firsts[choosing] = self._arrays["firsts"][places]
        chances = np.empty((len(views), NUM_ACTIONS))
        get_chances(views.packed, self._alike, self._arrays["chances"], firsts, chances)
        chances /= chances.sum(1, keepdims=True)
        return chances

    def files(self, rules: Rules) -> Files:
        self._check_rules(rules)  # Every measurement asks for this before its first move.
        return weights_file(self.name, str(self._about["sha256"]))

    def to_dict(self) -> dict[str, Any]:
        """Its `value` to the dealer, its `exploitability`, and how it was found."""
        return dict(self._about)

    def __str__(self) -> str:
        return (
            f"{self.rules.name}, solved in {self.iterations:,} iterations over "
            f"{self._about['information_sets']:,} information sets\n"
            f"  the dealer's value  {self.dealer_value:+.6f} points a round, "
            f"to within {2 * self.exploitability:.6f}\n"
            f"  exploitability      {self.exploitability:.6f}"
        )

    def save(self, path: PathLike) -> None:
        """Write it to a new file."""
        check_writable(path)
        metadata = {METADATA_KEY: json.dumps(self._about)}
        atomic_write(user_path(path), safetensors.numpy.save(dict(self._arrays), metadata))

    @classmethod
    def load(cls, path: Path) -> Self:
        data, damaged = read_bytes(path, FILE_LIMIT), f"{path} is damaged, or is not a solution"
        with refusing_damage(damaged, safetensors.SafetensorError):
            about = safetensors_metadata(data, METADATA_KEY)
            check_version(path, about["version"], VERSION)
            arrays = safetensors.numpy.load(data)
            if about["sha256"] != _sha256(arrays, about) or not _is_sound(arrays, about):
                raise KoiKoiError(damaged)
        return cls(arrays, about, str(path))

    def _check_rules(self, rules: Rules) -> None:
        """It can play each round of a longer match as if that stood alone."""
        if rules in self._fitting:
            return
        by_month = any(yaku.points and yaku.month_only for yaku in rules.yaku_table)
        differences = {text.partition("=")[0] for text in rules.differences(self.rules)}
        if differences - set(() if by_month else (*_BETWEEN_ROUNDS, "first_month")):
            raise KoiKoiError(
                f"{self.name} solves {self.rules.name}, and cannot play {rules.name}: "
                "name its rules, as with --rules"
            )
        self._fitting.add(rules)


def is_solution(path: Path) -> bool:
    """Known by its start, so that it may have any name."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return f'{{"{METADATA_KEY}":'.encode() in file.read(64)
    return False


def _is_sound(arrays: Mapping[str, Table], about: Mapping[str, Any]) -> bool:
    """A checksum can be made to fit anything, and kernels index by these arrays."""
    if {name: array.dtype.name for name, array in arrays.items() if array.ndim == 1} != _TYPES:
        return False
    firsts, chances = arrays["firsts"], arrays["chances"]
    in_range = (firsts >= 0) & (firsts < len(chances))
    are_numbers = all(isinstance(about[key], int | float) for key in _FIGURES)
    return bool(len(firsts) == len(arrays["keys"]) and in_range.all() and are_numbers)


def _sha256(arrays: Mapping[str, Table], about: Mapping[str, Any]) -> str:
    covered = {key: value for key, value in about.items() if key != "sha256"}
    digest = hashlib.sha256(json.dumps(covered, sort_keys=True).encode())
    for name in _TYPES:
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()
