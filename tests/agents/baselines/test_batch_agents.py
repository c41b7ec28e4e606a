"""Users' own `BatchAgent`s, wherever an agent can play."""

import gymnasium
import numpy as np
import pytest

from koikoi_agents import duel, load
from koikoi_agents.analysis.agreement import agreement
from koikoi_env import BatchAgent, Game, IllegalMoveError, KoiKoiError, Rules
from koikoi_env.game.batch import GameBatch
from support import played_out


class Plain(BatchAgent):
    """Calls no constructor, answers with a list, and takes its chance as the docs say."""

    def __init__(self, spoil=list):
        self.spoil = spoil

    def act_batch(self, views, streams):
        assert len(views)
        actions = []
        for i, view in enumerate(views):
            rng = np.random.default_rng(streams[i])
            actions.append(rng.choice(view.legal_actions()))
            streams[i] = rng.integers(2**63)
        return self.spoil(actions)


def ask_for_a_view(agent):
    return agent.act(Game(seed=0, dealer=0).view(0))


def ask_in_an_environment(agent):
    return gymnasium.make("KoiKoi-v0", opponent=agent, seat=1).reset(seed=0, options={"dealer": 0})


def ask_about_a_record(agent):
    return agreement(load(agent), [played_out(Game(seed=0)).record()])


@pytest.mark.parametrize("ask", [ask_for_a_view, ask_in_an_environment, ask_about_a_record])
@pytest.mark.parametrize(
    "spoil", [lambda a: np.add(a, 0.5), lambda a: [*a, *a], lambda a: None, lambda a: [49] * len(a)]
)
def test_a_list_is_taken_and_a_bad_answer_is_refused(ask, spoil):
    ask(Plain())
    with pytest.raises(IllegalMoveError):
        ask(Plain(spoil))


def test_chance_from_the_streams_does_not_depend_on_the_batches():
    few, many = (duel(Plain(), "greedy", deals=12, chunk=size, workers=1) for size in (1, 12))
    assert (few.points, few.win_rate) == (many.points, many.win_rate)


def test_no_agent_is_asked_about_no_games():
    games = GameBatch.dealt(Rules.load(), np.arange(2))
    assert games.ask(Plain(), np.arange(0), np.arange(2)).shape == (0,)


@pytest.mark.parametrize("spec", ["random", "montecarlo", "ismcts"])
@pytest.mark.parametrize("streams", [np.arange(2), np.zeros(3), [0, 1, 2], None])
def test_streams_that_do_not_fit_never_reach_a_kernel(spec, streams):
    views = GameBatch.dealt(Rules.load(), np.arange(3)).views_in(np.arange(3))
    with pytest.raises(KoiKoiError, match="streams must be an int64 array of 3"):
        load(spec).act_batch(views, streams)
