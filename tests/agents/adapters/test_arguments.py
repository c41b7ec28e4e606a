"""Options reach a user's constructor as they were typed."""

import math
import sys
from pathlib import Path

import pytest

from koikoi_agents import load
from koikoi_env import KoiKoiError


def given(signature, options, future=""):
    Path("agent.py").write_text(
        f"{future}\nfrom pathlib import Path\nfrom typing import Literal, Optional\n"
        "class Base:\n    def __init__(self, depth=0): ...\n"
        f"class A(Base):\n    def __init__(self, {signature}):\n"
        "        self.given = {k: v for k, v in locals().items() if k != 'self'}\n"
        "    def act(self, view): ...\n"
    )
    arguments = load(f"agent.py:A:{options}").given
    return arguments | arguments.pop("others", {})


@pytest.mark.parametrize(
    ("signature", "options", "expected"),
    [
        ("C=1.0", "C=1.4", {"C": 1.4}),
        ("C=0, c=0", "C=1,c=2", {"C": 1, "c": 2}),
        ("maxDepth=0", "maxdepth=1", {"maxDepth": 1}),
        ("max_depth=0", "Max-Depth=3", {"max_depth": 3}),
        ("worlds=0", "ＷＯＲＬＤＳ＝５０", {"worlds": 50}),
        ("**others", "C=1,learning-rate=2,_x__y=3", {"C": 1, "learning_rate": 2, "_x__y": 3}),
        ("**others", "Depth=1", {"depth": 1}),
        ("seed", "seed=4", {"seed": 4}),
        ("search=0, sample=0", "search=3,Sample=2", {"search": 3, "sample": 2}),
        ("a, b", "a='x,y=1',b=甲，乙", {"a": "x,y=1", "b": "甲，乙"}),
        ("a, b", "a=甲，b=乙", {"a": "甲", "b": "乙"}),
    ],
)
def test_keys(signature, options, expected):
    assert given(signature, options) == expected


@pytest.mark.parametrize(
    "text",
    [
        *[
            "20260101_1200",
            "007",
            "nan",
            "inf",
            "Infinity",
            "1e999",
            "１２",
            "ｆｕｌｌ",
            "²",
            "None",
        ],
        *["5'", "C:\\runs\\a.pt", "a=b", "two words", ""],
    ],
)
def test_text_stays_as_typed(text):
    assert given("x=None", f"x={text}") == {"x": text}


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
@pytest.mark.parametrize(
    ("parameter", "text", "value"),
    [
        ("x", "3", 3),
        ("x", "-1e-3", -0.001),
        ("x", "TRUE", True),
        ("x", "'3'", "3"),
        ("x: str", "1.10", "1.10"),
        ("x: str | None = None", "true", "true"),
        ("x: Literal['1', '2']", "1", "1"),
        ("x='a'", "12", "12"),
        ("x: int", "007", 7),
        ("x=1", "1_000", 1000),
        ("x=1", "1e3", 1000),
        ("x=1", "2.5", 2.5),
        ("x=1", "auto", "auto"),
        ("x: float", "3", 3.0),
        ("x=0.5", "inf", math.inf),
        ("x: Optional[int] = 3", "none", None),
        ("x: int | str", "007", "007"),
        ("x=True", "no", False),
        ("x: bool", "1", True),
        ("x: Path", "007", Path("007")),
    ],
)
def test_values_follow_annotations_and_defaults(parameter, text, value, future):
    found = given(parameter, f"x={text}", future)["x"]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_annotations_may_name_what_only_a_type_checker_imports():
    assert given("x: Tensor | None = None, y: str = 0", "x=none,y=3") == {"x": None, "y": "3"}
    Path("lazy.py").write_text("class A:\n    def policy(self, views: Views) -> Array: ...")
    assert load("lazy.py:A").agent.has_policy


def test_one_parameter_in_two_spellings_is_refused():
    with pytest.raises(KoiKoiError, match=r"agent\.py:A: depth is given twice"):
        given("depth=0", "depth=1,Depth=2")
