"""`plot_curves`: the learning curves of runs and sets of runs, from their folders."""

import os
from collections.abc import Sequence

from koikoi_agents.specs.run_sets import RunSet, is_run_set
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, user_path
from koikoi_training.runs.folder import RunFolder
from koikoi_training.runs.learning_curve import Series, compared_curves


def plot_curves(folders: Sequence[PathLike], out: PathLike) -> None:
    """Draw runs and sets of runs in one new PNG file, against decisions and against time."""
    path = user_path(out)
    if path.suffix.lower() != ".png":
        raise KoiKoiError(f"the picture is a PNG, so {out} must end in .png")
    if path.exists():
        raise KoiKoiError(f"{out} exists already: choose another name")
    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    atomic_write(path, curves_picture(listed))


def curves_picture(folders: Sequence[PathLike]) -> bytes:
    if not folders:
        raise KoiKoiError("name the runs, or sets of runs, to draw")
    return compared_curves([_series(folder) for folder in folders])


def _series(folder: PathLike) -> Series:
    runs = [RunFolder(folder)]
    if is_run_set(folder):
        found = RunSet.read(folder)
        runs = [RunFolder(found.folder(seed)) for seed in found.seeds]
    runs = [run for run in runs if run.holds_a_run]
    if not runs:
        raise KoiKoiError(f"there is no run in {folder}")
    series = Series(str(folder), runs[0].config().rules, [run.metrics() for run in runs])
    if not series.measures():
        raise KoiKoiError(f"{folder} has no evaluation to draw")
    return series
