import signal
from pathlib import Path

import pytest
from PIL import Image

from koikoi_agents.network.weights import Weights
from koikoi_agents.run_sets import RunSet
from koikoi_env import KoiKoiError
from koikoi_training import plot_curves, train_seeds
from tiny_runs import TINY, after_iteration, options, printed_command, tiny_run

SHORT = options(steps=512)


def test_a_stopped_set_carries_on_to_the_runs_that_each_seed_gives(koikoi, monkeypatch):
    after_iteration(monkeypatch, 3, lambda: signal.raise_signal(signal.SIGINT))
    status, _, err = koikoi(f"train selfplay --seeds 3 --seed 4 --out set {SHORT}")
    assert (status, printed_command(err)) == (130, "train --resume set")
    with pytest.raises(KoiKoiError, match="not finished 2 of its 3 runs"):
        RunSet.read("set").finished_runs()
    assert "holds a run already" in koikoi(f"train selfplay --seeds 3 --out set {SHORT}")[2]
    assert "other settings: width" in koikoi("train --resume set --set width=17")[2]

    assert "Try: koikoi benchmark set" in koikoi("train --resume set --seeds 5,9")[1]
    runs = RunSet.read("set").finished_runs()
    assert [run.name for run in runs] == ["seed-4", "seed-5", "seed-6", "seed-9"]
    hashes = [Weights.load(run).sha256 for run in runs]
    assert len(set(hashes)) == 4
    assert hashes[1] == Weights.load(tiny_run("selfplay", "one", seed=5, steps=512).folder).sha256


def test_sets_and_runs_share_a_picture_with_a_row_for_each_measure(koikoi, pictures):
    train_seeds("selfplay", "_$set", seeds=[7], progress=False, **TINY | {"steps": 256})
    assert Image.open("_$set/learning_curve.png").size == (1000, 380)
    plot_curves(["_$set", Path(__file__).parents[1] / "samples/run-sb3-v1"], "both.png")
    assert Image.open("both.png").size == (1000, 380)
    for folders, out, cause in (
        (["_$set"], "both.png", "exists already"),
        (["_$set"], "both.pdf", "must end in .png"),
        (["nothing"], "new.png", "no run in nothing"),
    ):
        with pytest.raises(KoiKoiError, match=cause):
            plot_curves(folders, out)


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "seeds": ["../x"], "finished": []}'])
def test_a_damaged_marker_is_named(tmp_path, text):
    (tmp_path / "seeds.json").write_text(text)
    with pytest.raises(KoiKoiError, match=r"seeds\.json is damaged"):
        RunSet.read(tmp_path)
