"""`Entrant`: an agent in a form that can be sent to a worker and made afresh for each chunk."""

import dataclasses
import itertools
import math
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import cloudpickle

from koikoi_agents import identity, specs
from koikoi_agents.adapters.bot.agent import Bot, BotOptions
from koikoi_agents.adapters.chat import without_delivery
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.sharing import borrowing_the_process, printing_to_stderr
from koikoi_agents.hosting.closing import close_agent, guarding_new_processes
from koikoi_agents.hosting.services import served
from koikoi_agents.policy import layers
from koikoi_env import Agent, KoiKoiError, Rules

_BOT_GRACE = 10.0  # seconds
_DEALS_FOR_A_SERVER = 32  # whatever its concurrency, which may change before a run resumes


@dataclasses.dataclass(frozen=True)
class Entrant:
    """Exactly one of `spec`, `pickled` and `uncopyable` is set."""

    name: str
    fingerprint: str | None
    files: dict[str, str]  # the hash of each file that makes the agent what it is
    spec: str | None = None
    pickled: bytes = b""
    uncopyable: Agent | None = None
    bot: BotOptions | None = None  # if it is a `cmd:` bot
    concurrency: int = 0  # its requests at once, if it asks a server

    def make(self, seed: int) -> Agent:
        """An instance that remembers nothing, unless the agent cannot be copied."""
        if self.spec is not None:
            return specs.load(self.spec, seed)
        if self.uncopyable is not None:
            return self.uncopyable
        try:
            agent: Agent = pickle.loads(self.pickled)
        except ImportError as error:
            raise KoiKoiError(f"{error}: make it importable, or pass workers=1") from error
        return agent

    def check(self, agent: Agent, rules: Rules) -> None:
        """Refuse an instance whose files have changed, as those of a run in training do."""
        if not (self.spec and self.files):
            return
        if change := identity.changed_file(self.files, agent, rules, True):
            raise KoiKoiError(f"its files are not those that play started with: {change}")

    def change_since(self, files: dict[str, str], rules: Rules) -> str | None:
        """Words for a file that is no longer as an earlier run found it."""
        if files == self.files:
            return None
        with _trying(self.spec or self.make(0)) as agent:
            change = identity.changed_file(files, agent, rules)
            if self.pickled:
                close_quietly(agent)
            return change

    def allowance(self, limit: float) -> float:
        """Seconds to wait for a move. A bot keeps its own time, and may wait for a second line."""
        if self.concurrency:  # Each request has its own limit, and a slow server is no failure.
            return math.inf
        if self.bot is None:
            return limit
        return self.bot.start_limit + 2 * max(limit, self.bot.time_limit) + _BOT_GRACE

    def is_twin_of(self, other: "Entrant") -> bool:
        return dataclasses.replace(self, name=other.name) == other

    def apart_from(self, others: Iterable["Entrant"]) -> "Entrant":
        """This entrant, numbered if another has its name."""
        taken = {other.name for other in others}
        names = (f"{self.name} #{number}" for number in itertools.count(2))
        name = next(name for name in itertools.chain([self.name], names) if name not in taken)
        return dataclasses.replace(self, name=name)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "spec": self.spec and without_delivery(self.spec),
            "fingerprint": self.fingerprint,
            "files": self.files,
        }


def enter(source: Any, rules: Rules, name: str | None = None) -> Entrant:
    """Load a spec or an object once, so that a mistake in it shows before play starts."""
    if isinstance(source, Entrant):
        return source
    with _trying(source) as agent:
        hashes = identity.fingerprint(agent, rules), identity.file_hashes(agent, rules)
        bot = next((layer.options for layer in layers(agent) if isinstance(layer, Bot)), None)
        concurrency = asker.concurrency if (asker := served(agent)) else 0
        entrant = partial(Entrant, bot=bot, concurrency=concurrency)
        if isinstance(source, str | os.PathLike):
            spec = specs.spec_of(source)
            return entrant(name or without_delivery(spec), *hashes, spec=spec)
        name = name or getattr(source, "__name__", type(source).__name__)
        try:
            pickled = cloudpickle.dumps(agent)
            close_quietly(pickle.loads(pickled))
        except Exception:  # Pickling runs the object's own code, which may raise anything.
            return Entrant(name, *hashes, uncopyable=agent)
        return entrant(name, *hashes, pickled=pickled)


def with_room_for_requests(plan: Plan, entrants: Iterable[Entrant]) -> Plan:
    """With chunks large enough to keep a server busy, though their games end at different times."""
    if not any(entrant.concurrency for entrant in entrants):
        return plan
    return dataclasses.replace(plan, chunk=max(plan.chunk, _DEALS_FOR_A_SERVER))


@contextmanager
def _trying(source: Any) -> Iterator[Agent]:
    """An instance that will not play. It is closed afterwards, unless it is the caller's."""
    is_spec = isinstance(source, str | os.PathLike)
    guarding = guarding_new_processes if is_spec and specs.runs_code(source) else nullcontext
    with borrowing_the_process(), printing_to_stderr(), guarding():
        agent = specs.load(source)
        try:
            yield agent
        finally:
            if is_spec:
                close_quietly(agent)


def close_quietly(agent: Agent) -> None:
    """For where a fault in `close` is not the one to report."""
    with suppress(Exception, SystemExit):
        close_agent(agent)
