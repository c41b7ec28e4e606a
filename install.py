"""Install this checkout into a virtual environment, with the build of torch that suits the machine.

It uses the standard library alone, and Python 3.6 can run it far enough to be told to upgrade.
"""

import argparse
import itertools
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
EXTRAS_WITH_TORCH = {"train", "bench", "dev"}
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# What CUDA 13 needs, for which PyPI's torch is built.
OLDEST_DRIVER, OLDEST_GPU = 580, 7.5


class InstallError(Exception):
    pass


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("extras", nargs="*", help="such as train, play or dev")
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="default: .venv")
    parser.add_argument("--torch", choices=["auto", "cpu", "pypi"], default="auto")
    parser.add_argument("--lowest", action="store_true", help="the oldest versions that we allow")
    args = parser.parse_args(argv)
    try:
        check_machine()
        install(args.venv, args.extras, args.torch, args.lowest)
    except (InstallError, OSError) as error:
        say(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def check_machine():
    another = "py -3.12 install.py" if platform.system() == "Windows" else "make PYTHON=python3.12"
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        raise InstallError(
            "koikoi needs Python {}.{} to {}.{}, not {}.{}: try {}".format(
                *OLDEST_PYTHON, *NEWEST_PYTHON, *sys.version_info[:2], another
            )
        )
    if platform.system() == "Darwin" and platform.machine() == "x86_64":
        raise InstallError(
            "Numba and torch have no builds for Intel Macs; on Apple silicon, use an arm64 Python"
        )


def install(venv, extras, torch, lowest):
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    known = project["optional-dependencies"]
    for extra in extras:
        if extra not in known:
            raise InstallError(f"unknown extra {extra!r}; choose from {', '.join(known)}")
    python, unfinished = python_in(venv), venv / "koikoi-install-unfinished"
    if unfinished.exists() or not is_usable(python):
        create(venv, unfinished)

    constraints = ROOT / "constraints.txt"
    if lowest:
        constraints = venv / "lowest.txt"
        constraints.write_text(lower_bounds(project), "utf-8")
    # Python compiles the few modules that are used as it imports them.
    pip = [python, "-m", "pip", "install", *([] if sys.dont_write_bytecode else ["--no-compile"])]
    version = re.search(r"^torch==(\S+)", constraints.read_text("utf-8"), re.MULTILINE)[1]
    if EXTRAS_WITH_TORCH & set(extras) and not has_torch(python, version):
        choose_torch(pip, version, torch)
    wanted = f"[{','.join(extras)}]" if extras else ""
    say(f"Installing koikoi{wanted} and its libraries. This can take a few minutes.")
    editable = ["--editable", f"{ROOT}{wanted}"]
    if not succeeds(*pip, "--quiet", "--constraint", constraints, *editable, show=True):
        raise InstallError("pip failed, for the reason above; mend that and run this again")
    unfinished.unlink(missing_ok=True)
    say(f"Installed. The command is {python.with_name('koikoi')}")


def python_in(venv):
    return venv / ("Scripts/python.exe" if platform.system() == "Windows" else "bin/python")


def is_usable(python):
    check = f"import sys; assert {OLDEST_PYTHON} <= sys.version_info[:2] <= {NEWEST_PYTHON}"
    return succeeds(python, "-c", check) and (
        succeeds(python, "-m", "pip", "--version") or succeeds(python, "-m", "ensurepip")
    )


def create(venv, unfinished):
    """Make the environment afresh. It counts as unfinished until its first install has worked."""
    base_python = getattr(sys, "_base_executable", sys.executable)  # We may be running inside it.
    if unfinished.exists():
        say(f"Replacing {venv}, whose first install did not finish.")
        shutil.rmtree(venv)
    elif venv.exists() and any(venv.iterdir()):
        set_aside(venv)
    say(f"Making {venv} with Python {platform.python_version()}.")
    venv.mkdir(parents=True, exist_ok=True)
    unfinished.touch()
    if not succeeds(base_python, "-m", "venv", venv, show=True):
        raise InstallError("Python could not make it; on Debian and Ubuntu, install python3-venv")


def set_aside(venv):
    """Rename a folder that may hold someone's work, if it is in a place that we chose."""
    problem = f"{venv} has no working Python of a supported version with pip"
    if venv.absolute().parent != ROOT or not venv.name.startswith(".venv"):
        raise InstallError(f"{problem}: move it, or choose another with --venv")
    names = (venv.with_name(f"{venv.name}-old-{number}") for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    venv.rename(aside)
    say(f"{problem}. It is now {aside.name}: delete that if you need nothing from it.")


def has_torch(python, version):
    check = f"import importlib.metadata as m; assert m.version('torch').startswith({version!r})"
    return succeeds(python, "-c", check)


def choose_torch(pip, version, wanted):
    """Install the CPU build where it suits. Otherwise torch comes from PyPI with the rest."""
    if platform.system() != "Linux":  # Only there does PyPI's torch bring CUDA.
        return
    if wanted == "pypi" or (wanted == "auto" and has_usable_gpu()):
        say("Fetching torch with CUDA, which is several GB. For less, use make TORCH=cpu.")
        return
    say("Fetching the CPU build of torch." + " No GPU here could use CUDA." * (wanted == "auto"))
    cpu_build = [*pip, "--no-deps", f"torch=={version}+cpu"]
    # pip's own sources come first, since they may be a mirror or a folder that has it.
    if not succeeds(*cpu_build) and not succeeds(
        *cpu_build, "--index-url", CPU_INDEX, "--retries", "1", "--timeout", "15"
    ):
        say(f"{CPU_INDEX} did not deliver it. Taking the usual build, which may be several GB.")


def has_usable_gpu():
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    gpus = re.findall(r"^(\d+)[\d.]*, (\d+\.\d+)", listed, re.MULTILINE)
    return any(int(driver) >= OLDEST_DRIVER and float(gpu) >= OLDEST_GPU for driver, gpu in gpus)


def lower_bounds(project):
    """Constraints that hold every library to the oldest version that pyproject.toml allows."""
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    bounds = [re.match(r"([\w-]+)(?:\[\w+])?>=([\d.]+)", line) for each in groups for line in each]
    return "".join(f"{bound[1]}=={bound[2]}\n" for bound in bounds if bound)


def succeeds(*command, show=False):
    output = None if show else subprocess.DEVNULL
    try:
        return subprocess.run(list(map(str, command)), stdout=output, stderr=output).returncode == 0
    except OSError:
        return False


def say(message):
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
