"""The text after `cmd:`: a program, its arguments and then any options. No shell reads it."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from koikoi_agents.adapters.file_hashes import (
    Files,
    Hashed,
    add_file,
    code_files,
    file_sha256,
    named_files,
    weights_named_in,
)
from koikoi_agents.adapters.python.neighbours import Neighbourhood
from koikoi_agents.spec_text import KEY, Option, exists, parse_options
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import check_keys, normal
from koikoi_env.errors import shown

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
    try:
        check_keys(given, list(keys))
    except KoiKoiError as error:
        raise KoiKoiError(f"cmd:{found[1]}: {error}") from None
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
    """The program, the files that its arguments name, and a Python script's neighbours."""
    files: Files = {}
    code = [program]
    flag = ""
    for word in typed[1:]:
        key, _, text = word.rpartition("=") if not exists(word) else (flag, "", word)
        if flag == "-m":
            code += Neighbourhood([Path.cwd()]).modules_along(f"{word}.__main__")
        for name, hashed in named_files({key: text}).items():
            is_script = Path(name).suffix.lower() in _SCRIPT_SUFFIXES
            add_file(files, name, Hashed(hashed.sha256, hashed.is_input or is_script, hashed.path))
            code += [hashed.path] if hashed.path and name == text else []
        flag = word if word.startswith("-") else ""
    for file in (file.resolve() for file in code if file.suffix == ".py"):
        sources = Neighbourhood.of(file).sources(file)
        for name, hashed in (code_files(sources) | weights_named_in(sources)).items():
            add_file(files, name, hashed)
    if os.access(program, os.R_OK):
        # An interpreter from the PATH may be another build on each machine of a cluster.
        is_input = not files or Path(typed[0]).name != typed[0]
        add_file(files, typed[0], Hashed(file_sha256(program), is_input, program.resolve()))
    return files
