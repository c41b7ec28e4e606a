"""Faults of the machine, as the command line reports them."""

import errno
import io
import logging
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from koikoi_app.cli import COMMANDS, main
from koikoi_app.commands import rules
from koikoi_env.config.files import atomic_write


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_every_command_has_its_module():
    modules = {
        path.stem: path.read_text("utf-8") for path in Path(rules.__file__).parent.glob("*.py")
    }
    assert {name for name, text in modules.items() if "\ndef run(" in text} == set(COMMANDS)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (lambda _: np.empty(2**60, np.int8), "out of memory (Unable to allocate"),
        (raising(MemoryError()), "out of memory: try"),
        (raising(OSError(errno.ENOSPC, "No space left")), "error: No space left"),
        (raising(OSError(errno.EINVAL, "Invalid argument", "a?b")), "a?b: Invalid argument"),
        (lambda _: atomic_write("result.json", "{}"), "error: result.json: No space left"),
        (raising(ModuleNotFoundError(name="pyspiel")), '"koikoi[openspiel]"'),
    ],
)
def test_a_fault_is_one_line(tmp_path, monkeypatch, capsys, run, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", raising(OSError(errno.ENOSPC, "No space left")))
    monkeypatch.setattr(rules, "run", run)
    assert main(["rules"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("code", "status", "lines"),
    [(errno.EPIPE, 141, 0), (errno.EINVAL, 141, 0), (errno.ENOSPC, 2, 1)],
)
def test_output_that_cannot_be_written(capsys, code, status, lines):
    class Refusing(io.FileIO):
        def write(self, data):
            if os.path.sameopenfile(self.fileno(), pipe):
                raise OSError(code, os.strerror(code))
            return super().write(data)

    reader, pipe = os.pipe()
    with pytest.MonkeyPatch.context() as patch:
        output = io.TextIOWrapper(io.BufferedWriter(Refusing(os.dup(pipe), "w")))
        patch.setattr(sys, "stdout", output)
        patch.setattr(rules, "run", lambda _: print("a result") or 0)
        assert main(["rules"]) == status
    output.close()  # As Python does when it exits, which must not fail again.
    os.close(reader)
    os.close(pipe)
    assert len(capsys.readouterr().err.splitlines()) == lines


def test_a_command_leaves_logging_and_warnings_as_it_found_them(monkeypatch, capsys):
    logger, own = logging.getLogger("koikoi"), logging.NullHandler()
    monkeypatch.setattr(logger, "handlers", [own])
    before = logger.level, warnings.formatwarning
    monkeypatch.setattr(rules, "run", lambda _: logger.info("a note") or 0)
    assert (main(["rules"]), capsys.readouterr().err) == (0, "a note\n")
    assert (logger.handlers, logger.level, warnings.formatwarning) == ([own], *before)
