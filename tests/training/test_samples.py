import json
import shutil
from pathlib import Path

import pytest

from koikoi_agents.network.weights import Weights
from koikoi_training import train

SAMPLES = Path(__file__).parent.parent / "samples"


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_a_version_1_run_opens_whole_and_trains_on(tmp_path, trainer):
    folder = shutil.copytree(SAMPLES / f"run-{trainer}-v1", tmp_path / "run")
    stored, metrics = Weights.load(folder), (folder / "metrics.jsonl").read_text().splitlines()
    config = folder / "config.toml"
    config.write_text(config.read_text().replace("steps = 16", "steps = 24"))

    assert train(out=folder, resume=True, progress=False).steps == 24
    assert Weights.load(folder).sha256 != stored.sha256
    kept = (folder / "metrics.jsonl").read_text().splitlines()[: len(metrics)]
    assert list(map(json.loads, kept)) == list(map(json.loads, metrics))
