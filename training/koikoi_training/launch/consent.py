"""What a stopped run's folder, which may be someone else's, is allowed to run."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from koikoi_agents.run_sets import RUN_MODULE
from koikoi_agents.specs import runs_code, runs_foreign_code
from koikoi_env import KoiKoiError
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.own_network.code import Code
from koikoi_training.own_network.stored import StoredModule

Spec = tuple[str, str]  # a setting's key, and what it names


def needs_consent(specs: Iterable[Spec], folder: Path, named: Collection[str] = ()) -> str | None:
    """Code that the maker of `folder` may have chosen, unless the user has `named` its key."""
    for key, spec in specs:
        if key not in named and (key == "network" or runs_foreign_code(spec, folder)):
            return spec
    return None


def check_resuming(
    specs: Sequence[Spec], folder: Path, named: Collection[str], allow_code: bool
) -> None:
    """Refuse what needs consent and has none. Then say what code will run, before any does."""
    if not allow_code and (program := needs_consent(specs, folder, named)):
        raise KoiKoiError(
            f"resuming runs {_printable(program)}, which can do anything: "
            "if you trust the folder, add --allow-code (in Python, allow_code=True)"
        )
    loaded = (spec for key, spec in specs if key == "network" or runs_code(spec))
    for spec in dict.fromkeys(loaded):
        logging.getLogger("koikoi").warning("Resuming loads the code of %s", _printable(spec))


def network_code(
    config: LearnerConfig, earlier: Path | None = None, allow_code: bool = False
) -> Code | None:
    """The code of a user's own network: the same that the run in `earlier` has, if any."""
    if not (network := config.own_network):
        return None
    kept = None
    if earlier and (earlier / RUN_MODULE).exists():
        kept = StoredModule.load(earlier).blueprint.code
    if kept and allow_code:
        return kept
    code = Code.named(network)
    if kept and kept.files != code.files:
        raise KoiKoiError(
            f"the code of {network} has changed since the run started: "
            f"add --allow-code to carry on with the copy in {kept.root}"
        )
    if config.init and not kept:
        kept = StoredModule.of_init(config.init).blueprint.code
    return replace(code, value_scale=kept.value_scale) if kept else code


def _printable(spec: str) -> str:
    return spec if spec.isprintable() else repr(spec)
