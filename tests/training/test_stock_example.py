import runpy
from pathlib import Path

import pytest

from koikoi_agents import benchmark

pytest.importorskip("sb3_contrib")
EXAMPLE = Path(__file__).parents[2] / "examples" / "stock_maskable_ppo.py"


def test_its_models_make_a_set_of_runs_and_are_never_overwritten(tmp_path):
    main = runpy.run_path(str(EXAMPLE))["main"]
    arguments = ["--steps", "1", "--out", str(tmp_path / "stock" / "seed-1.zip")]
    main(arguments)
    with pytest.raises(SystemExit):
        main(arguments)

    suite = {"opponents": [{"spec": "random", "deals": 5}]}
    result = benchmark(f"{tmp_path / 'stock'}:allow_pickle=true", suite=suite, workers=1)
    assert result.entries[0].score is not None
    assert result.entries[0].runs[0]["spec"].endswith("seed-1.zip:allow_pickle=true")
