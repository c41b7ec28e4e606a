import re
from pathlib import Path

from koikoi_env import OBSERVATION_LAYOUT

PAGE = (Path(__file__).parents[3] / "docs" / "environments.md").read_text("utf-8")


def test_the_page_gives_the_observation_layout():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| (\d+) \|", PAGE, re.MULTILINE)
    documented = [(name, slice(int(start), int(start) + int(size))) for name, start, size in rows]
    assert documented == list(OBSERVATION_LAYOUT.items())
    assert f"float32[{documented[-1][1].stop}]" in PAGE
