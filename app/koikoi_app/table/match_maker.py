"""`MatchMaker`: seats opponents, deals matches and gives hints."""

from koikoi_agents import load
from koikoi_agents.analysis.advice import WORLDS, Advice, advise
from koikoi_agents.player import Player
from koikoi_agents.specs import BUILT_IN
from koikoi_app.table.match import Match, Setup
from koikoi_app.table.match_file import Kept
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import Game, Rules
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.errors import unknown

DEFAULT_AGENT = "champion"

_FEW_WORLDS = 100


def worlds_for(adviser: Player) -> int:
    """With `act` alone, each world is played out one move at a time."""
    return WORLDS if adviser.has_policy else _FEW_WORLDS


class MatchMaker:
    """Holds all that came from the command line. A page can only choose among it, by name.

    `opponent`, `rules` and `adviser` are None where the command line named none.
    """

    def __init__(
        self,
        opponent: str | None,
        rules: Rules | None,
        folder: RecordFolder,
        seed: int | None = None,
        adviser: str | None = None,
    ) -> None:
        self.rules, self.folder, self.adviser = rules, folder, adviser or DEFAULT_AGENT
        self._opponent, self._seed, self._dealt = opponent, seed, 0
        given = {"opponent": opponent, "rules": rules and rules.to_dict(), "seed": seed}
        self.named = {key: value for key, value in given.items() if value is not None}
        # The given spec comes first, then the built-in agents from the strongest down.
        self.opponents = list(dict.fromkeys([opponent or DEFAULT_AGENT, *reversed(BUILT_IN)]))
        load(self.opponents[0]).close()  # Better to fail now than after the page has opened.
        self._adviser: Player | None = load(adviser) if adviser else None

    def first_choices(self, last: Match | None = None) -> tuple[str, Rules]:
        """The opponent and rules to suggest: those named, or else those of the `last` match.

        A match in progress keeps the choices that were made for it under this same command line.
        """
        opponent, rules = self.opponents[0], self.rules or Rules.load()
        if last is None:
            return opponent, rules
        named = list(self.named) if last.game.over else self.passed_over(last.setup)
        return (
            opponent if "opponent" in named or last.name not in self.opponents else last.name,
            rules if "rules" in named else last.setup.rules,
        )

    def passed_over(self, setup: Setup) -> list[str]:
        """What the command line newly names that an earlier match is not played by."""
        agrees = {
            "opponent": setup.opponent == self._opponent,
            "rules": setup.rules == self.rules,
            "seed": self._is_of_this_series(setup),
        }
        new = (key for key, value in self.named.items() if value != setup.named.get(key))
        return [key for key in new if not agrees[key]]

    def offers(self, setup: Setup) -> bool:
        return setup.opponent in self.opponents

    def deal(self, opponent: object, rules: Rules) -> Match:
        """The next match of the series."""
        seeds = self._seeds(self._dealt)
        setup = Setup(self._on_offer(opponent), rules, self._dealt, *seeds, self.named)
        return self._seat(setup, Game(rules, setup.game_seed))

    def carry_on(self, kept: Kept) -> Match:
        if kept.saved:  # Only its result is left to show, which needs no opponent and no series.
            return Match(kept.setup, kept.game, load("random"), kept.round)
        return self._seat(kept.setup, kept.game, kept.round)

    def hint(self, match: Match) -> Advice:
        view = match.view  # Taken first, as the person may play on while the adviser loads.
        match.require_turn()
        if self._adviser is None:
            self._adviser = load(self.adviser)
        return advise(self._adviser, view, worlds_for(self._adviser))

    def close(self) -> None:
        if self._adviser is not None:
            self._adviser.close()

    def _seat(self, setup: Setup, game: Game, round: int = 1) -> Match:
        match = Match(setup, game, load(self._on_offer(setup.opponent), setup.agent_seed), round)
        if self._is_of_this_series(setup):
            self._dealt = setup.number + 1
        return match

    def _is_of_this_series(self, setup: Setup) -> bool:
        return setup.game_seed == self._seeds(setup.number)[0]

    def _on_offer(self, opponent: object) -> str:
        if not isinstance(opponent, str) or opponent not in self.opponents:
            raise unknown("opponent", opponent, self.opponents)
        return opponent

    def _seeds(self, number: int) -> tuple[int, int]:
        game_seed, agent_seed = spawn_seeds(self._seed, 2, number).tolist()
        return game_seed, agent_seed
