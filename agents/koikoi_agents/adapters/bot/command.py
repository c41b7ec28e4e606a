"""The text after `cmd:`: a program, its arguments and then any options. No shell reads it."""

import itertools
import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from koikoi_agents.adapters.python.neighbours import Neighbourhood
from koikoi_agents.identity import Files, Hashed, code_files, file_sha256, joined, named_files
from koikoi_agents.spec_text import KEY, Option, exists, parse_options
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import check_keys, normal
from koikoi_env.errors import prefixed, shown

PREFIX = re.compile(r"\s*cmd\s*[:：]", re.IGNORECASE)
_OPTIONS = re.compile(rf"(.*)[:：]({KEY}[^:：/\\]*)", re.DOTALL)
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".ts", ".rb", ".pl", ".lua", ".jl", ".r", ".sh", ".jar")


def split_command(text: str, keys: Collection[str]) -> tuple[str, list[Option]]:
    """What follows the last colon is options if it is not in quotes and has one of `keys`."""
    if not (found := _OPTIONS.fullmatch(text)):
        return text, []
    try:
        last_word = words(found[1])[-1]
        options = parse_options("cmd", found[2])
    except KoiKoiError:
        return text, []
    given = [normal(option.key) for option in options]
    follows_a_file = exists(last_word) and not exists(words(text)[-1])
    if not follows_a_file and not any(key in keys for key in given):
        return text, []
    with prefixed(f"cmd:{found[1]}"):
        check_keys(given, list(keys))
    return found[1], options


def words(command: str, windows: bool = sys.platform == "win32") -> list[str]:
    """Split as a shell splits, except that on Windows a backslash is part of a path."""
    if os.path.isfile(user_path(command.strip())):  # noqa: PTH113 (`Path` raises on a long name)
        found = [command.strip()]
    else:
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = "" if windows else lexer.escape
        try:
            found = list(lexer)
        except ValueError as error:
            raise KoiKoiError(f"cannot read cmd:{command}: {str(error).lower()}") from None
    if not found:
        raise KoiKoiError("name a program after cmd:, as in 'cmd:python bot.py'")
    return [str(user_path(word)) if word.startswith(("~/", "~\\")) else word for word in found]


def find_program(name: str) -> str:
    if found := shutil.which(name):
        return str(Path(found).absolute())  # Not resolved: a venv's python is a link.
    if not exists(name):
        raise KoiKoiError(f"cmd: there is no program {shown(name)}")
    if Path(name).name == name and os.access(name, os.X_OK):
        raise KoiKoiError(f"cmd: write a program in this folder as ./{name}")
    raise KoiKoiError(
        f"cmd: {name} is not executable; name what runs it, as in 'cmd:python {name}'"
    )


def command_files(typed: list[str], program: Path) -> Files:
    """The files that a command's arguments name, a Python script's neighbours, and the program."""
    texts = [word if exists(word) else word.rpartition("=")[2] for word in typed[1:]]
    files = named_files(texts)
    scripts = [program]
    for name, hashed in files.items():
        if hashed.path and name in texts and hashed.path.suffix.lower() in _SCRIPT_SUFFIXES:
            files[name] = hashed._replace(may_differ=False)
            scripts.append(hashed.path)
    for flag, module in itertools.pairwise(typed):
        if flag == "-m":
            scripts += Neighbourhood((Path.cwd(),)).files_along(f"{module}.__main__")
    for file in (file.resolve() for file in scripts if file.suffix == ".py"):
        files = joined(files, code_files(Neighbourhood.of(file).hashes(file)))
    with suppress(OSError):  # Some can be run but not opened, as the Windows Store's python.
        # An interpreter from the PATH may be another build on each machine of a cluster.
        is_interpreter = bool(files) and Path(typed[0]).name == typed[0]
        hashed = Hashed(file_sha256(program), program.resolve(), may_differ=is_interpreter)
        files = joined(files, {typed[0]: hashed})
    return files
