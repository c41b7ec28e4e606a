"""`Entrant`: an agent in a form that can be sent to a worker and made afresh for each chunk."""

import dataclasses
import itertools
import os
import pickle
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from typing import Any

import cloudpickle

from koikoi_agents.arena.matches.seeding import keeping_globals
from koikoi_agents.loading import specs
from koikoi_env import Agent, KoiKoiError, Rules


@dataclasses.dataclass(frozen=True)
class Entrant:
    """Exactly one of `spec`, `pickled` and `uncopyable` is set."""

    name: str
    fingerprint: str | None
    spec: str | None = None
    pickled: bytes = b""
    uncopyable: Agent | None = None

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
        if self.spec and self.fingerprint and specs.fingerprint(agent, rules) != self.fingerprint:
            raise KoiKoiError("its files are not those that play started with")

    def apart_from(self, others: Iterable["Entrant"]) -> "Entrant":
        """This entrant, numbered if another has its name."""
        taken = {other.name for other in others}
        names = (f"{self.name} #{number}" for number in itertools.count(2))
        name = next(name for name in itertools.chain([self.name], names) if name not in taken)
        return dataclasses.replace(self, name=name)

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "spec": self.spec, "fingerprint": self.fingerprint}


def enter(source: Any, rules: Rules, name: str | None = None) -> Entrant:
    """Load a spec or an object once, so that a mistake in it shows before play starts."""
    with redirect_stdout(sys.stderr), keeping_globals():
        agent = specs.load(source)
    fingerprint = specs.fingerprint(agent, rules)
    if isinstance(source, str | os.PathLike):
        spec = os.fspath(source)
        return Entrant(name or spec, fingerprint, spec=spec)
    name = name or getattr(source, "__name__", type(source).__name__)
    try:
        pickled = cloudpickle.dumps(agent)
        pickle.loads(pickled)
    except Exception:  # Pickling runs the object's own code, which may raise anything.
        return Entrant(name, fingerprint, uncopyable=agent)
    return Entrant(name, fingerprint, pickled=pickled)
