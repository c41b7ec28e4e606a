"""`sample=`, `search=` and `stop=` around any agent, and classes with only a policy."""

from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.identity import fingerprint
from koikoi_env import KOIKOI, KoiKoiError, Rules
from koikoi_env.game.view import ViewBatch

SOURCE = """
import numpy as np

from koikoi_env import Agent

class Leaning:
    objective, closed = "win", False

    def policy(self, views):
        weights = views.action_masks() * np.arange(50.0, 0, -1)
        return weights / weights.sum(1, keepdims=True)

    def value(self, views):
        return np.full(len(views), 0.25)

    def close(self):
        self.closed = True

class Plain:
    def act(self, view):
        return view.legal_actions()[0]

class Typed(Agent):
    act = Plain.act

class Careless(Plain):
    def __init__(self, **ignored): ...
"""


@pytest.fixture(autouse=True)
def mine(folder):
    Path("mine.py").write_text(SOURCE)


def layers(agent):
    return [agent, *layers(agent.agent)] if hasattr(agent, "agent") else [agent]


def test_a_class_with_only_a_policy_samples_from_it(views):
    def moves(spec, seed=0):
        return list(map(load(spec, seed).act, views))

    assert moves("mine.py:Leaning") == moves(layers(load("mine.py:Leaning"))[-1])
    assert moves("mine.py:Leaning") != moves("mine.py:Leaning", seed=1)
    assert moves("mine.py:Leaning:sample=false") == moves("mine.py:Plain")


@pytest.mark.parametrize("options", ["stop=3,search=2,sample=true", "sample=yes,Search=2,stop=3"])
def test_the_wrappers_have_one_order_and_pass_on_close(options):
    agent = load(f"mine.py:Leaning:{options}")
    names = [type(layer).__name__ for layer in layers(agent)]
    assert names == [
        "StopRule",
        "SearchAgent",
        "Sampling",
        "InScope",
        "_PolicyPlayer",
        "UserPlayer",
        "Leaning",
    ]
    assert fingerprint(agent.files(Rules.load())) == fingerprint(
        load("mine.py:Leaning").files(Rules.load())
    )
    agent.close()
    assert layers(agent)[-1].closed


@pytest.mark.parametrize(
    "target",
    ["greedy", "champion", "champion-v1", "mine.py:Plain", "mine.py:Typed"],
)
def test_any_spec_can_search(target, views):
    agent = load(f"{target}:search=2")
    assert (agent.worlds, type(agent.agent)) == (2, type(load(f"{target}:search=0")))
    assert agent.act(views[0]) in views[0].legal_actions()


def test_a_constructor_that_takes_any_keyword_gets_search_and_a_warning():
    with pytest.warns(UserWarning, match="search goes to it and wraps nothing"):
        assert load("mine.py:Careless:search=2").name == "Careless"


def test_a_stop_rule_shows_in_the_policy(views):
    batch, agent = ViewBatch.of(views), load("mine.py:Leaning:stop=never")
    expected = agent.agent.policy(batch)
    expected[[view.phase == "decide" for view in views]] = np.eye(50)[KOIKOI]
    assert np.allclose(agent.policy(batch), expected)
    assert (set(agent.value(batch)), agent.objective) == ({0.25}, "win")
    plain = load("mine.py:Plain:stop=never")
    assert not plain.has_policy
    assert not plain.has_value


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mine.py:Plain:sample=true", "mine.py:Plain has no policy"),
        ("random:sample=often", "sample must be true or false"),
        ("random:search=many", "search must be a whole number"),
        ("random:search=1000000", "search must be a whole number from 1 to"),
        ("random:serch=2", "did you mean 'search'"),
    ],
)
def test_a_bad_option_gets_one_line(spec, message):
    with pytest.raises(KoiKoiError, match=message):
        load(spec)
