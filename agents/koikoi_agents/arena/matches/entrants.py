"""`Entrant`: an agent in a form that can be sent to a worker, and loaded there."""

import dataclasses
import itertools
import math
import pickle
import uuid
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

import cloudpickle

from koikoi_agents import identity, spec_text, specs
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.sharing import borrowing_the_process, printing_to_stderr
from koikoi_agents.hosting.processes import guarding_new_processes
from koikoi_agents.kind import Factory, Host
from koikoi_agents.player import Player
from koikoi_env import KoiKoiError, Rules

_DEALS_FOR_A_SERVER = 32  # whatever its concurrency, which may change before a run resumes


@dataclasses.dataclass(frozen=True)
class Entrant:
    """Exactly one of `spec`, `pickled` and `uncopyable` is set. The rest is as `Player` says."""

    name: str
    fingerprint: str | None
    files: dict[str, str]  # the hash of each file that makes the agent what it is
    extra_seconds: float
    concurrency: int
    spec: str | None = None
    pickled: bytes = b""
    uncopyable: Player | None = None
    note: str = ""  # what results must say of it
    # New each time that it enters, so that a worker never takes one run's agent for another's.
    ticket: uuid.UUID = dataclasses.field(default_factory=uuid.uuid4, compare=False)

    @property
    def is_known_by_its_files(self) -> bool:
        """False for a user's code or object, which may read anything, and where none is listed."""
        if self.spec is None or specs.runs_code(self.spec):
            return False
        return bool(self.files) or specs.is_name(spec_text.split(self.spec)[0])

    def load(self, host: Host) -> Factory:
        """Its players remember nothing, unless the agent cannot be copied."""
        if self.spec is not None:
            return specs.factory_of(self.spec, host)
        latest: list[Player] = []  # It keeps the modules of a user's file alive for the next.

        def copy(_seed: int) -> Player:
            try:
                latest[:] = [self.uncopyable or pickle.loads(self.pickled)]
            except ImportError as error:
                raise KoiKoiError(f"{error}: make it importable, or pass workers=1") from error
            return latest[0]

        return Factory(copy)

    def check(self, player: Player, rules: Rules) -> None:
        """Refuse a player whose files have changed, as those of a run in training do."""
        if self.spec and (change := identity.change_in_play(self.files, player.files(rules))):
            raise KoiKoiError(f"its files are not those that play started with: {change}")

    def change_since(self, files: Mapping[str, str]) -> str | None:
        """Words for a file of its own that is no longer as an earlier run found it."""
        if self.is_known_by_its_files:
            changed = (name for name in files if files[name] not in self.files.values())
        else:  # Releases differ in which files they list, and its play is compared too.
            changed = (name for name in files if self.files.get(name, files[name]) != files[name])
        return next((f"{name} has changed" for name in changed), None)

    def as_begun(self, fingerprint: object, rules: Rules) -> "Entrant":
        """For `champion`, the numbered one that had this fingerprint when stored work began."""
        if self.spec is None or fingerprint in (None, self.fingerprint):
            return self
        for spec in specs.numbered(self.spec):
            with suppress(KoiKoiError):  # It may lack the weights that an option asks for.
                if (earlier := enter(spec, rules, self.name)).fingerprint == fingerprint:
                    note = f"{self.name} is {spec} here, which is what this folder began with."
                    return dataclasses.replace(earlier, note=note)
        return self

    def allowance(self, limit: float) -> float:
        """Seconds to wait for a move."""
        if self.concurrency:  # Each request has its own limit, and a slow server is no failure.
            return math.inf
        return 2 * limit + self.extra_seconds if self.extra_seconds else limit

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
            "spec": self.spec and specs.for_results(self.spec),
            "fingerprint": self.fingerprint,
            "files": self.files,
        }


def enter(source: Any, rules: Rules, name: str | None = None) -> Entrant:
    """Load a spec or an object once, so that a mistake in it shows before play starts."""
    if isinstance(source, Entrant):
        return source
    spec = specs.spec_of(source) if specs.is_spec(source) else None
    guarding = guarding_new_processes if spec and specs.runs_code(spec) else nullcontext
    with borrowing_the_process(), printing_to_stderr(), guarding():
        player = specs.load(source)
        try:
            files = player.files(rules)
        finally:
            if spec:
                close_quietly(player)
        name = name or (specs.for_results(spec) if spec else specs.label_of(source))
        hashes = identity.fingerprint(files), identity.hashes_of(files)
        entrant = Entrant(name, *hashes, player.extra_seconds, player.concurrency, spec)
        if spec:
            return entrant
        try:
            close_quietly(pickle.loads(pickled := cloudpickle.dumps(player)))
        except Exception:  # Pickling runs the object's own code, which may raise anything.
            return dataclasses.replace(entrant, uncopyable=player)
        return dataclasses.replace(entrant, pickled=pickled)


def with_room_for_requests(plan: Plan, entrants: Iterable[Entrant]) -> Plan:
    """With chunks large enough to keep a server busy, though their games end at different times."""
    if not any(entrant.concurrency for entrant in entrants):
        return plan
    return dataclasses.replace(plan, chunk=max(plan.chunk, _DEALS_FOR_A_SERVER))


def close_quietly(player: Player) -> None:
    """For where a fault in `close` is not the one to report."""
    with suppress(Exception, SystemExit):
        player.close()
