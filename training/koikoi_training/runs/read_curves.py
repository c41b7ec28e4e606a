"""`plot_curves`: the learning curves of runs and sets of runs, from their folders."""

import os
from collections.abc import Sequence

from koikoi_agents.run_sets import RunSet, RunStatus, is_run, is_run_set, read_metrics
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, user_path
from koikoi_training.runs.learning_curve import Series, compared_curves


def plot_curves(folders: Sequence[PathLike], out: PathLike) -> None:
    """Plot the learning curves of the runs or sets in `folders`, and save a new PNG as `out`."""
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
    return compared_curves([series for folder in folders for series in _series(folder)])


def _series(folder: PathLike) -> list[Series]:
    """One for each set of rules among the runs, since their scores cannot be averaged."""
    path = user_path(folder)
    if is_run_set(path):
        found = RunSet.read(path)
        paths = [found.folder(seed) for seed in found.seeds]
    else:
        paths = [path] if is_run(path) or not path.is_dir() else sorted(path.iterdir())
    if not (runs := [RunStatus.read(each) for each in paths if is_run(each)]):
        raise KoiKoiError(f"there is no run in {folder}")
    all_series = []
    for rules in dict.fromkeys(run.rules for run in runs):
        alike = [run for run in runs if run.rules == rules]
        unfinished = sum(not run.finished for run in alike)
        metrics = [read_metrics(run.path) for run in alike]
        all_series.append(Series(str(folder), rules, metrics, unfinished))
    if not any(series.measures() for series in all_series):
        raise KoiKoiError(f"{folder} has no evaluation to draw")
    return all_series
