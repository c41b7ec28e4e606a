"""`Suite`: all that decides a benchmark's scores, as a file in configs/benchmarks states it."""

import dataclasses
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

from koikoi_agents.arena.matches.failures import replayed
from koikoi_agents.arena.matches.plan import MAX_DEALS, MOST_ROUNDS_A_CHUNK, Plan
from koikoi_agents.arena.results.wording import points_unit
from koikoi_agents.identity import table_sha256
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import Settings, setting
from koikoi_env.errors import prefixed, shown
from koikoi_env.game.rules import stored_rules

DEFAULT_SUITE = "standard-v1"
POINTS, WINS, EXPLOITABILITY, MOVES = "points", "wins", "exploitability", "moves"
_MOST_OPPONENTS = 16
_MOST = 10_000  # points that a move may be worth

SuiteLike = PathLike | Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Opponent(Settings):
    spec: str = setting("")
    deals: int = setting(0, low=1, high=MAX_DEALS)


class Position(NamedTuple):
    """`Game(rules, seed)` after some actions, and what each legal action is worth there."""

    seed: int
    after: tuple[int, ...]
    values: dict[int, float]

    def value_of(self, answer: int) -> float:
        """An illegal answer is worth what a random move is."""
        return self.values.get(answer, fmean(self.values.values()))


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Options(Settings):
    score: str = setting(POINTS, choices=(POINTS, WINS, EXPLOITABILITY, MOVES))
    seed: int = setting(0)
    chunk: int = setting(250, low=1, high=MOST_ROUNDS_A_CHUNK)
    correct_luck: bool = setting(False)
    search_deals: int = setting(0, high=MAX_DEALS)
    baseline: str = setting("")  # the spec whose moves the positions' values are measured from


@dataclasses.dataclass(frozen=True, kw_only=True)
class Suite(_Options):
    """A score by points or by wins is against the first of the `opponents`."""

    name: str
    sha256: str  # of the file's settings, which its comments and layout do not change
    rules: Rules
    opponents: tuple[Opponent, ...]
    positions: tuple[Position, ...] = ()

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
        return points_unit(self.rules)

    @property
    def lower_is_better(self) -> bool:
        return self.score == EXPLOITABILITY

    @property
    def meaning(self) -> str:
        """What the score is, in words."""
        if self.score == EXPLOITABILITY:
            return f"exact exploitability in {self.points_unit}, where lower is better"
        if self.score == MOVES:
            over = f" over {self.baseline}" * bool(self.baseline)
            return f"points a move{over}, in {len(self.positions):,} fixed positions"
        what = "the share of matches won" if self.score == WINS else self.points_unit
        luck = ", corrected for luck" * (self.correct_luck and self.score == POINTS)
        return f"{what} against {self.opponents[0].spec}{luck}"

    def to_dict(self) -> dict[str, Any]:
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(_Options)}
        opponents = [dataclasses.asdict(opponent) for opponent in self.opponents]
        if self.positions:
            options["positions"] = len(self.positions)
        return options | {"opponents": opponents, "rules": self.rules.to_dict()}


def load_suite(source: SuiteLike) -> Suite:
    """A released suite by name, or a user's file or table, whose name then says so."""
    if isinstance(source, Mapping):
        return _suite("custom", settings.normal_keys(source))
    path = toml_files.find_config("benchmarks", source, "suite")
    table = toml_files.read_toml(path)
    is_released = path in toml_files.shipped("benchmarks").values()
    with prefixed(path):
        return _suite(path.stem if is_released else f"custom:{path.name}", table)


def _suite(name: str, table: dict[str, Any]) -> Suite:
    keys = [field.name for field in dataclasses.fields(_Options)]
    settings.check_keys(table, [*keys, "opponents", "positions", "rules"])
    rules = _rules(table.get("rules", "standard"))
    suite = Suite(
        name=name,
        sha256=table_sha256(table),
        rules=rules,
        opponents=_opponents(table.get("opponents", [])),
        positions=_positions(table.get("positions", []), rules),
        **{key: table[key] for key in keys if key in table},
    )
    for key, scores in {"opponents": (POINTS, WINS), "positions": (MOVES,)}.items():
        if (is_needed := suite.score in scores) != bool(getattr(suite, key)):
            needs = "needs" if is_needed else "takes no"
            raise KoiKoiError(f"a suite that is scored by {suite.score} {needs} {key}")
    if suite.baseline and suite.score != MOVES:
        raise KoiKoiError("baseline belongs in a suite that is scored by moves")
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


def _positions(given: Any, rules: Rules) -> tuple[Position, ...]:
    positions: list[Position] = []
    try:
        for row in given:
            settings.check_keys(row, Position._fields)
            seed = settings.whole_number("seed", row["seed"], 0, 2**63 - 1)
            game = replayed(rules, seed, row["after"])
            values = [settings.number("a value", each, -_MOST, _MOST) for each in row["values"]]
            if game.over or len(values) != len(legal := game.legal_actions()):
                raise KoiKoiError(f"it needs a value for each of {game.legal_actions()}, in order")
            positions.append(
                Position(seed, tuple(row["after"]), dict(zip(legal, values, strict=True)))
            )
    except (KoiKoiError, KeyError, TypeError) as error:
        form = "write it as in { seed = 1, after = [23, 36], values = [0, -1.5] }"
        problem = error if isinstance(error, KoiKoiError) else form
        raise KoiKoiError(f"position {len(positions) + 1}: {problem}") from None
    return tuple(positions)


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
