from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def user():
    """The spec of a class in arena_agents.py."""
    return lambda name: f"{Path(__file__).with_name('arena_agents.py')}:{name}"
