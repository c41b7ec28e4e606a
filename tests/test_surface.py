"""The public names. Each must work for ever, so one is added here only on purpose."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SURFACE = {
    "koikoi_env": """
        CARDS KOIKOI MOVES_LAYOUT OBSERVATION_LAYOUT STOP Agent BatchAgent BatchEnv BatchStep Card
        Deal Game GameBatch IllegalMoveError Kind KoiKoiError Phase Record RecordError RecordWriter
        Round Rules Score Turn View ViewBatch Yaku chat_messages env raw_env read_decisions
        read_position read_records read_rounds""",
    "koikoi_env.openspiel": "AgentPolicy KoiKoiGame KoiKoiState load_game",
    "koikoi_env.pictures": "card_back card_face deck_sheet draw_table save_gif",
    "koikoi_env.records": """
        Decisions Record RecordError RecordWriter RecordedRound read_decisions read_records
        read_rounds""",
    "koikoi_agents": """
        SearchAgent Trajectories advise benchmark collect duel exact_exploitability from_policy load
        play_out review sample_worlds search_exploitability solve tournament""",
    "koikoi_agents.arena": """
        AgentFailedError DuelResult Estimate Failure Standing TournamentResult duel tournament""",
    "koikoi_training": """
        CardScoringNetwork CardScoringPolicy Evaluation Exploit KoiKoiVecEnv Run RunWriter exploit
        from_module plot_curves save_onnx train train_seeds""",
}
FOR_USERS = [
    path.relative_to(ROOT).as_posix()
    for pattern in (
        "README.md",
        "docs/*.md",
        "examples/*.py",
        "agents/*.py",
        "training/scripts/*.py",
        "notebooks/*.ipynb",
    )
    for path in sorted(ROOT.glob(pattern))
    if path.name not in ("architecture.md", "formats.md")  # These also name what is private.
]


@pytest.mark.parametrize("name", SURFACE)
def test_a_package_exports_these_names_and_documents_them(name):
    package = importlib.import_module(name)
    assert sorted(package.__all__) == sorted(SURFACE[name].split())
    for thing in (getattr(package, exported) for exported in package.__all__):
        if inspect.isclass(thing) or inspect.isfunction(thing):
            # Dataclasses and named tuples make up a docstring from their signature.
            assert thing.__doc__, thing
            assert not thing.__doc__.startswith(f"{thing.__name__}("), thing


def test_the_formats_page_lists_the_public_packages():
    section = (ROOT / "docs" / "formats.md").read_text().partition("## What stays compatible")[2]
    assert all(f"`{name}`" in section for name in SURFACE)


@pytest.mark.parametrize("page", FOR_USERS)
def test_users_are_shown_only_public_names(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    package = r"\bkoikoi_(?:env|agents|training)"
    shown = set(re.findall(rf"{package}(?:\.\w+)+", text))
    for module, names in re.findall(rf"from ({package}[\w.]*) import ([\w, ]+)", text):
        shown |= {f"{module}.{name.split()[0]}" for name in names.split(",")}
    public = {f"{module}.{name}" for module, names in SURFACE.items() for name in names.split()}
    assert {
        name
        for name in shown - SURFACE.keys()
        if not any(f"{name}.".startswith(f"{known}.") for known in public)
    } == set()
