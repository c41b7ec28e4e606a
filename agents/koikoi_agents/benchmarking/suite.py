"""`Suite`: all that decides a benchmark's scores, as a file in configs/benchmarks states it."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from koikoi_agents.arena.matches.plan import MAX_DEALS, MOST_ROUNDS_A_CHUNK, Plan
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import Settings, setting
from koikoi_env.errors import shown
from koikoi_env.game.rules import stored_rules

DEFAULT_SUITE = "standard-v1"
POINTS, WINS, EXPLOITABILITY = "points", "wins", "exploitability"
_MOST_OPPONENTS = 16

SuiteLike = PathLike | Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Opponent(Settings):
    spec: str = setting("")
    deals: int = setting(0, low=1, high=MAX_DEALS)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Options(Settings):
    score: str = setting(POINTS, choices=(POINTS, WINS, EXPLOITABILITY))
    seed: int = setting(0)
    chunk: int = setting(250, low=1, high=MOST_ROUNDS_A_CHUNK)
    correct_luck: bool = setting(False)
    search_deals: int = setting(0, high=MAX_DEALS)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Suite(_Options):
    """Unless it is exact, the score is against the first of the `opponents`."""

    name: str
    sha256: str  # of the file's settings, which its comments and layout do not change
    rules: Rules
    opponents: tuple[Opponent, ...]

    def plan(self, deals: int) -> Plan:
        return Plan(
            rules=self.rules,
            deals=deals,
            seed=self.seed,
            chunk=self.chunk,
            correct_luck=self.correct_luck,
        )

    @property
    def points_unit(self) -> str:
        return "points a round" if self.rules.rounds == 1 else "points a match"

    @property
    def lower_is_better(self) -> bool:
        return self.score == EXPLOITABILITY

    @property
    def meaning(self) -> str:
        """What the score is, in words."""
        if self.score == EXPLOITABILITY:
            return f"exact exploitability in {self.points_unit}, where lower is better"
        what = "the share of matches won" if self.score == WINS else self.points_unit
        luck = ", corrected for luck" * (self.correct_luck and self.score == POINTS)
        return f"{what} against {self.opponents[0].spec}{luck}"

    def to_dict(self) -> dict[str, Any]:
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(_Options)}
        opponents = [dataclasses.asdict(opponent) for opponent in self.opponents]
        return options | {"opponents": opponents, "rules": self.rules.to_dict()}


def load_suite(source: SuiteLike) -> Suite:
    """A released suite by name, or a user's file or table, whose name then says so."""
    if isinstance(source, Mapping):
        return _suite("custom", settings.normal_keys(source))
    path = toml_files.find_config("benchmarks", source, "suite")
    table = toml_files.read_toml(path)
    is_released = path in toml_files.shipped("benchmarks").values()
    try:
        return _suite(path.stem if is_released else f"custom:{path.name}", table)
    except KoiKoiError as error:
        raise KoiKoiError(f"{path}: {error}") from None


def _suite(name: str, table: dict[str, Any]) -> Suite:
    keys = [field.name for field in dataclasses.fields(_Options)]
    settings.check_keys(table, [*keys, "opponents", "rules"])
    suite = Suite(
        name=name,
        sha256=hashlib.sha256(json.dumps(table, sort_keys=True, default=str).encode()).hexdigest(),
        rules=_rules(table.get("rules", "standard")),
        opponents=_opponents(table.get("opponents", [])),
        **{key: table[key] for key in keys if key in table},
    )
    if (suite.score == EXPLOITABILITY) == bool(suite.opponents):
        needs = "takes no opponents" if suite.opponents else "needs opponents"
        raise KoiKoiError(f"a suite that is scored by {suite.score} {needs}")
    if suite.search_deals and suite.score != POINTS:
        raise KoiKoiError("search_deals belongs in a suite that is scored by points")
    return suite


def _rules(given: Any) -> Rules:
    is_whole = isinstance(given, Mapping) and "base" not in given
    try:
        return stored_rules(given) if is_whole else Rules.load(given)
    except KoiKoiError as error:
        if is_whole and str(error).startswith("rules has no"):
            raise KoiKoiError(f'{error}: state every rule, or add base = "standard"') from None
        raise


def _opponents(given: Any) -> tuple[Opponent, ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(row, Mapping) for row in given):
        raise KoiKoiError(
            f'opponents must be as in [{{ spec = "greedy", deals = 1000 }}], not {shown(given)}'
        )
    if len(given) > _MOST_OPPONENTS:
        raise KoiKoiError(f"a suite has at most {_MOST_OPPONENTS} opponents, not {len(given):,}")
    opponents = tuple(map(Opponent.from_table, given))
    if len({opponent.spec for opponent in opponents} - {""}) < len(opponents):
        raise KoiKoiError("each opponent needs a spec, and one that no other has")
    return opponents
