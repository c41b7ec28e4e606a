"""What identifies an agent beyond its spec: the hashes of its code, weights and named files."""

import hashlib
import inspect
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.file_hashes import Files, Hashed, add_file, code_files
from koikoi_agents.adapters.function import PolicyAgent
from koikoi_agents.adapters.python.neighbours import OUR_PACKAGES, Neighbourhood
from koikoi_agents.adapters.python.user_files import package_of
from koikoi_env import KoiKoiError, Rules

# Kept apart from the agents, which are users' objects and may be frozen or unhashable.
_loaded_from: dict[int, Files] = {}
_without_weak_references: deque[object] = deque()
_KEPT_ALIVE = 256


def note_files(agent: object, files: Files) -> None:
    """Remember the files that an agent was made from, as they were then."""
    known = _loaded_from.get(id(agent))
    _loaded_from[id(agent)] = files
    if known is not None:
        for name, hashed in known.items():  # A user's function has passed our agent on.
            if type(agent).__module__.startswith(OUR_PACKAGES):
                add_file(files, name, hashed)
        return
    try:
        weakref.finalize(agent, _loaded_from.pop, id(agent), None)
    except TypeError:
        _without_weak_references.append(agent)
        if len(_without_weak_references) > _KEPT_ALIVE:
            del _loaded_from[id(_without_weak_references.popleft())]


def fingerprint(agent: object, rules: Rules) -> str | None:
    """One SHA-256 for all of `file_hashes`: that of the file, if there is just one."""
    hashes = list(file_hashes(agent, rules).values())
    # Stored results have none for a bare function, whose file is mostly the caller's script.
    if not hashes or all(map(_is_ours_and_not_loaded, _layers(agent))):
        return None
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def file_hashes(agent: object, rules: Rules) -> dict[str, str]:
    """The SHA-256 of each of an agent's files, by name. A baseline has none."""
    return {name: hashed.sha256 for name, hashed in _files(agent, rules).items()}


def changed_file(
    before: Mapping[str, str], agent: object, rules: Rules, in_play: bool = False
) -> str | None:
    """Words for the first file that is not as in `before`, an earlier `file_hashes`.

    A file that the agent may be writing itself is no change if it is new, or if it is `in_play`.
    """
    now = _files(agent, rules)
    if in_play:
        before = {name: old for name, old in before.items() if name in now and now[name].is_input}
    new = (f"{name} is new" for name in now if name not in before and now[name].is_input)
    hashes = {name: hashed.sha256 for name, hashed in now.items()}
    return changed_between(before, hashes) or (None if in_play else next(new, None))


def changed_between(before: Mapping[str, str], now: Mapping[str, str]) -> str | None:
    """Words for the first file of `before` that is not the same `now`."""
    changed = [
        f"{name} has changed" for name in before if now.get(name, before[name]) != before[name]
    ]
    gone = [f"{name} is gone" for name in before if name not in now]
    return next(iter(changed + gone), None)


def _files(agent: object, rules: Rules) -> Files:
    files: Files = {}
    for layer in _layers(agent):
        loaded = _loaded_from.get(id(layer))
        for name, hashed in (_defining_files(layer) if loaded is None else loaded).items():
            add_file(files, name, hashed)
        if hasattr(layer, "weights_sha256"):
            name = getattr(layer, "__name__", "")
            files[f"the weights file of {name}" if name else "the weights file"] = Hashed(
                str(layer.weights_sha256(rules))
            )
    return files


def _layers(agent: Any) -> Iterator[Any]:
    """An agent, and whatever our wrappers hold."""
    yield agent
    if _is_ours(type(agent)) and hasattr(agent, "agent"):
        yield from _layers(agent.agent)


def _is_ours(kind: object) -> bool:
    return str(getattr(kind, "__module__", "")).partition(".")[0] in OUR_PACKAGES


def _is_ours_and_not_loaded(layer: object) -> bool:
    has_files = id(layer) in _loaded_from or hasattr(layer, "weights_sha256")
    return _is_ours(type(layer)) and not has_files


def _defining_files(agent: object) -> Files:
    """For an agent that came as an object: the file of its class, and that file's neighbours."""
    code: Any = agent.function if isinstance(agent, PolicyAgent) else agent
    code = code if inspect.isroutine(code) else type(code)
    if package := package_of(code):
        return code_files(package.code())
    with suppress(TypeError, OSError, KoiKoiError):  # It was typed in, and has no file.
        if not _is_ours(code):
            file = Path(inspect.getfile(code)).resolve()
            return code_files(Neighbourhood.of(file).sources(file))
    return {}
