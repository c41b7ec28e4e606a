import re
from pathlib import Path

from koikoi_env import MOVES_LAYOUT, OBSERVATION_LAYOUT
from koikoi_env.inputs.moves import HIGH, LOW, ROW_LAYOUT

PAGE = (Path(__file__).parents[3] / "docs" / "environments.md").read_text("utf-8")


def test_the_page_gives_the_layouts_of_the_observations():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| (\d+) \|", PAGE, re.MULTILINE)
    documented = [(name, slice(int(start), int(start) + int(size))) for name, start, size in rows]
    assert documented == [*OBSERVATION_LAYOUT.items(), *MOVES_LAYOUT.items(), *ROW_LAYOUT.items()]
    for layout in (OBSERVATION_LAYOUT, MOVES_LAYOUT):
        assert f"float32[{max(layout.values()).stop}]" in PAGE
    assert f"between {LOW.min():.0f} and {HIGH.max():.0f} under" in PAGE
