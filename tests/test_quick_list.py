"""`make test-quick` runs the files and folders in quick.txt, which `make test` never reads."""

from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_quick_tests_exist_and_touch_every_package():
    listed = [Path(line) for line in (ROOT / "tests" / "quick.txt").read_text().split()]
    assert [path for path in listed if not (ROOT / path).exists()] == []
    assert {"env", "agents", "training", "app"} <= {path.parts[1] for path in listed}
