"""The kernels' disk cache, tried on two tiny kernels in fresh processes."""

import importlib
import inspect
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.caching import NullCache
from numba.core.dispatcher import Dispatcher

import koikoi_env.core
from koikoi_env.core.jit import kernel

CALLEE = """
from koikoi_env.core.jit import kernel

@kernel
def inner(values, place):
    return values[place] + {}
"""
CALLER = """
import sys
import numpy as np
from callee import inner
from koikoi_env.core.jit import kernel

@kernel
def outer(values, place):
    return 10 * inner(values, place)

try:
    result = outer(np.zeros(4, np.int64)[:1], int(sys.argv[1]))
except IndexError:
    result = "IndexError"
print(result, "cached" if outer.stats.cache_hits else "compiled")
"""


def start(folder, place=0, **variables):
    defaults = {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_BOUNDSCHECK": "0"}
    return subprocess.Popen(
        [sys.executable, folder / "caller.py", str(place)],
        env=os.environ | defaults | variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    text = process.communicate()[0]
    assert process.returncode == 0
    return text.strip()


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """A folder whose cache was filled by three processes that started cold at once."""
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    processes = [start(folder) for _ in range(3)]
    assert [output(process).split()[0] for process in processes] == ["10"] * 3
    return folder


@pytest.fixture
def warm(raced, tmp_path):
    return shutil.copytree(raced, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))


def test_cold_processes_at_once_leave_a_sound_cache(warm):
    assert output(start(warm)) == "10 cached"


def test_an_edited_callee_in_another_file_is_never_served_stale(warm):
    callee = warm / "callee.py"
    before = callee.stat()
    callee.write_text(CALLEE.format(2))
    os.utime(callee, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert output(start(warm)) == "20 compiled"


def test_kernels_run_with_nowhere_to_write(warm):
    below_a_file = warm / "caller.py" / "cache"  # Not even root can write there.
    assert output(start(warm, NUMBA_CACHE_DIR=str(below_a_file))) == "10 compiled"


def test_bounds_checking_is_not_served_unchecked_kernels(warm):
    assert output(start(warm, place=1, NUMBA_BOUNDSCHECK="1")) == "IndexError compiled"


def twice(number):
    return 2 * number


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:100],
        lambda data: bytes(len(data)),
        lambda data: flipped(data, 0),
        lambda data: flipped(data, len(data) // 4),
        lambda data: flipped(data, len(data) - 20),
        lambda data: pickle.dumps([1, 2]),
    ],
)
def test_a_damaged_file_is_compiled_again_and_mended(tmp_path, monkeypatch, damage):
    def run():
        double = kernel(twice)
        return double(21), "cached" if double.stats.cache_hits else "compiled"

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    run()
    [file] = (tmp_path / "koikoi").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(42, "compiled"), (42, "cached")]


def test_numba_still_has_the_private_parts_that_we_use(tmp_path, monkeypatch):
    """If this fails, mend `jit` before raising the cap on Numba in pyproject.toml."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    tail = kernel(lambda values: values[1:][0])
    ours = {name for name in vars(type(tail._cache)) if not name.startswith("_")}
    assert ours == {"load_overload", "save_overload"}
    assert ours <= vars(NullCache).keys()
    assert isinstance(numba.njit(lambda: 0)._cache, NullCache)
    assert tail(np.arange(2)) == 1
    [compiled] = tail.overloads.values()
    assert not compiled.target_context.enable_nrt


def test_a_callee_is_compiled_once_for_all_constants(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    double = kernel(twice)
    assert numba.njit(lambda: double(1) + double(20))() == 42
    assert len(list((tmp_path / "koikoi").iterdir())) == 1


def test_a_new_caller_finds_its_callee_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first, second = kernel(twice), kernel(twice)
    assert numba.njit(lambda: first(4))() == 8
    monkeypatch.setattr("koikoi_env.core.jit.compile_extra", None)
    assert numba.njit(lambda: second(21))() == 42


def kernels():
    for name in ("koikoi_env", "koikoi_agents", "koikoi_training"):
        package = importlib.import_module(name)
        for found in pkgutil.walk_packages(package.__path__, f"{name}."):
            if "@kernel" in Path(found.module_finder.find_spec(found.name).origin).read_text(
                "utf-8"
            ):
                for value in vars(importlib.import_module(found.name)).values():
                    if isinstance(value, Dispatcher) and value.__module__ == found.name:
                        yield value.py_func


def test_kernels_use_only_sources_that_their_cache_key_covers():
    core = Path(koikoi_env.core.__file__).parent
    checked = 0
    for function in kernels():
        covered = core, Path(inspect.getfile(function)).parent
        for used in map(function.__globals__.get, function.__code__.co_names):
            ours = inspect.ismodule(used) and used.__name__.startswith("koikoi_")
            if ours or isinstance(used, Dispatcher):
                source = Path(inspect.getfile(used if ours else used.py_func))
                assert source.parent in covered, f"{function.__name__} uses {source}"
                checked += 1
    assert checked > 50


def test_help_imports_neither_numba_nor_torch():
    command = [sys.executable, "-X", "importtime", "-m", "koikoi_app", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "koikoi_app.cli" in imported
    assert not imported & {"numba", "torch"}
