"""`MatchMaker`: seats opponents, deals matches, gives hints and keeps the records."""

import itertools
import tempfile
import time
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import koikoi_agents
from koikoi_agents.loading.specs import BUILT_IN
from koikoi_app.table.match import Match
from koikoi_env import Game, KoiKoiError, Rules
from koikoi_env.config.files import user_path
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.errors import unknown
from koikoi_env.records import Record, RecordWriter


class Hint(NamedTuple):
    """The champion's `action`, each action's expected further points, and if it knows the rules."""

    action: int
    values: dict[int, float]
    trained: bool


class MatchMaker:
    """Holds all that came from the command line. A page can only choose among it, by name."""

    def __init__(self, spec: str, rules: Rules, folder: Path, seed: int | None = None) -> None:
        self.rules, self.folder, self._seed = rules, user_path(folder), seed
        self._matches = 0
        # The given spec comes first, then the built-in agents from the strongest down.
        self.opponents = list(dict.fromkeys([spec, *reversed(BUILT_IN)]))
        koikoi_agents.load(spec)  # Better to fail now than after the page has opened.
        self._check_folder()

    def deal(self, opponent: object, rules: Rules) -> Match:
        if not isinstance(opponent, str) or opponent not in self.opponents:
            raise unknown("opponent", opponent, self.opponents)
        game_seed, agent_seed = spawn_seeds(self._seed, 2, self._matches).tolist()
        match = Match(Game(rules, game_seed), koikoi_agents.load(opponent, agent_seed), opponent)
        self._matches += 1
        return match

    def hint(self, match: Match) -> Hint:
        match.require_turn()
        view, champion = match.view, self._champion
        values = champion.action_values(view)
        return Hint(champion.act(view), values, champion.trained_for(view.rules))

    def save(self, match: Match) -> Path:
        """Write a match to a new file, named for the time."""
        stamp = time.strftime("%Y-%m-%d-%H%M%S")
        suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (self.folder / f"{stamp}{suffix}.jsonl" for suffix in suffixes)
        path = next(path for path in paths if not path.exists())
        with RecordWriter(path) as writer:
            writer.write(Record.of(match.game, ("you", match.name)))
        return path

    @cached_property
    def _champion(self) -> Any:
        return koikoi_agents.load("champion")

    def _check_folder(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise KoiKoiError(
                f"cannot save records in {self.folder}: {error.strerror}; choose another --out"
            ) from None
