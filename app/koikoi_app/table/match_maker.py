"""`MatchMaker`: seats opponents, deals matches and gives hints."""

from koikoi_agents import load
from koikoi_agents.analysis.advice import WORLDS, Advice, advise
from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.policy import has_policy
from koikoi_agents.specs import BUILT_IN
from koikoi_app.table.match import Match, Setup
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import Agent, Game, Rules
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.errors import unknown

DEFAULT_AGENT = "champion"

_FEW_WORLDS = 100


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
        # The given spec comes first, then the built-in agents from the strongest down.
        self.opponents = list(dict.fromkeys([opponent or DEFAULT_AGENT, *reversed(BUILT_IN)]))
        close_agent(load(self.opponents[0]))  # Better to fail now than after the page has opened.
        self._adviser: Agent | None = load(adviser) if adviser else None

    def first_choices(self, last: Setup | None = None) -> tuple[str, Rules]:
        """The opponent and rules to suggest: those named, or else those of the last match."""
        remembered = last.opponent if last and last.opponent in self.opponents else DEFAULT_AGENT
        return self._opponent or remembered, self.rules or (last.rules if last else Rules.load())

    def deal(self, opponent: object, rules: Rules) -> Match:
        """The next match of the series."""
        setup = Setup(self._on_offer(opponent), rules, self._dealt, *self._seeds(self._dealt))
        return self.seat(setup, Game(rules, setup.game_seed))

    def seat(self, setup: Setup, game: Game, round: int = 1) -> Match:
        """Bring the opponent to a game, whether new or carried on."""
        match = Match(setup, game, load(self._on_offer(setup.opponent), setup.agent_seed), round)
        if setup.game_seed == self._seeds(setup.number)[0]:  # Then it is of this seed's series.
            self._dealt = setup.number + 1
        return match

    def hint(self, match: Match) -> Advice:
        view = match.view  # Taken first, as the person may play on while the adviser loads.
        match.require_turn()
        if self._adviser is None:
            self._adviser = load(self.adviser)
        # With `act` alone, each world is played out one move at a time.
        return advise(self._adviser, view, WORLDS if has_policy(self._adviser) else _FEW_WORLDS)

    def close(self) -> None:
        if self._adviser is not None:
            close_agent(self._adviser)

    def _on_offer(self, opponent: object) -> str:
        if not isinstance(opponent, str) or opponent not in self.opponents:
            raise unknown("opponent", opponent, self.opponents)
        return opponent

    def _seeds(self, number: int) -> tuple[int, int]:
        game_seed, agent_seed = spawn_seeds(self._seed, 2, number).tolist()
        return game_seed, agent_seed
