"""`collect` and `Trajectories`, held to games that are replayed one by one."""

import json
import pickle
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import koikoi_env
from koikoi_agents import Trajectories, collect, load
from koikoi_agents.experience import collecting
from koikoi_agents.probabilities import sampled_actions
from koikoi_env import Game, IllegalMoveError, KoiKoiError, Rules, ViewBatch, read_decisions
from koikoi_env.config.seeds import spawn_seeds

SAMPLES = Path(__file__).parents[2] / "samples"
# Small hands are often lucky, and few starting points end some matches early.
LUCKY = Rules.load(
    "nintendo", deck=list(range(32)), hand_size=8, field_size=0, rounds=3, starting_points=9
)
COLUMNS = ("action", "seat", "match", "chance", "next", "reward", "returns", "scores")


class Uneven:
    """Prefers high actions, so that each chance is its own."""

    def __init__(self):
        self.batches = []

    def policy(self, views):
        self.batches.append(len(views))
        weights = views.action_masks() * np.arange(1.0, 51)
        return weights / weights.sum(1, keepdims=True)


class Lowest:
    def act(self, view):
        return view.legal_actions()[0]


def replay(data, rules, seed, opponent=None):
    """The games of `data` and, for each of its rows, the game as it stood."""
    games, before = [], []
    for match, deal in enumerate(spawn_seeds(seed, len(data.scores), collecting._DEALS)):
        games.append(game := Game(rules, int(deal)))
        while not game.over:
            if opponent and game.player != match % 2:
                game.play(opponent.act(game.view(game.player)))
            else:
                before.append((match, game.copy()))
                game.play(data.action[len(before) - 1])
    return games, before


def state_of(game):
    env = koikoi_env.raw_env(rules=game.rules)
    env.reset(options={"game": game})
    return env.state()


@pytest.mark.parametrize("reward", ["points", "win"])
@pytest.mark.parametrize("opponent", [None, Lowest()])
@pytest.mark.parametrize("rules", [LUCKY, Rules.load("koikoi-japan", rounds=2)])
def test_every_column_agrees_with_a_replay(monkeypatch, rules, opponent, reward):
    monkeypatch.setattr(collecting, "_MATCHES_AT_ONCE", 25)
    data = collect(Uneven(), opponent or "self", rules, 60 if rules is LUCKY else 6, 5, reward)
    games, before = replay(data, rules, 5, opponent)
    assert len(data) == len(before)
    assert data.scores.tolist() == [list(game.scores) for game in games]
    if rules is LUCKY:
        lucky = [[not round.actions for round in game.history] for game in games]
        assert all(any(rounds[place] for rounds in lucky if len(rounds) == 3) for place in range(3))
        assert any(len(rounds) < 3 for rounds in lucky)

    states, recalled = data.state(), data.views.information_tensors()
    for row, (match, game) in enumerate(before):
        seat, final = game.player, games[match].scores[game.player]
        view = game.view(seat)
        assert (data.match[row], data.seat[row], data.views[row]) == (match, seat, view)
        assert (recalled[row] == view.information_tensor()).all()
        assert row % 7 or (states[row] == state_of(game)).all()
        weights = sum(action + 1 for action in view.legal_actions())
        assert data.chance[row] == pytest.approx((data.action[row] + 1) / weights)

        later = (i for i in range(row + 1, len(before)) if before[i][0] == match)
        following = next((i for i in later if before[i][1].player == seat), -1)
        assert data.next[row] == following
        if reward == "win":
            assert data.reward[row] == (np.sign(final) if following < 0 else 0)
        else:
            then = final if following < 0 else before[following][1].scores[seat]
            assert data.reward[row] == then - game.scores[seat]
        rest = 0 if following < 0 else data.returns[following]
        assert data.returns[row] == data.reward[row] + rest
    assert (data.state(np.array([9, 2])) == states[[9, 2]]).all()


def test_advantages_are_weighted_sums_of_errors_along_next():
    data = collect("random", rules=LUCKY, matches=20, seed=0)
    values = np.random.default_rng(0).normal(size=len(data))
    errors = data.reward + np.where(data.next >= 0, values[data.next], 0) - values
    for row, found in enumerate(data.advantages(values[:, None], lam=0.7)):
        chain = [row]
        while data.next[chain[-1]] >= 0:
            chain.append(data.next[chain[-1]])
        assert found == pytest.approx(errors[chain] @ 0.7 ** np.arange(len(chain)), abs=1e-5)
    assert np.allclose(data.advantages(values, lam=1), data.returns - values, atol=1e-5)
    with pytest.raises(KoiKoiError, match="one for each row"):
        data.advantages(values[1:])


class OwnGenerator:
    def __init__(self):
        self.random = np.random.default_rng()

    def act(self, view):
        return self.random.choice(view.legal_actions())


class GlobalGenerator:
    def act(self, view):
        return random.choice(view.legal_actions())


@pytest.mark.parametrize("make", [lambda: "random", Uneven, OwnGenerator, GlobalGenerator])
def test_the_same_seed_gives_the_same_data(make):
    first, again, other = (collect(make(), make(), matches=8, seed=seed) for seed in (3, 3, 4))
    again = pickle.loads(pickle.dumps(again))
    for column in COLUMNS:
        np.testing.assert_array_equal(getattr(first, column), getattr(again, column))
    assert list(first.views) == list(again.views)
    assert first.views[0] != other.views[0]
    assert np.isnan(first.chance).all() == (make in (OwnGenerator, GlobalGenerator))


def test_so_it_does_for_a_file_that_is_the_first_to_import_torch(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "mine.py").write_text(
        "import torch\n"
        "class Agent:\n"
        "    def act(self, view):\n"
        "        return max(view.legal_actions(), key=lambda _: torch.rand(1))\n"
    )
    program = (
        "from koikoi_agents import collect;"
        "runs = [collect('mine.py:Agent', matches=4, seed=0) for _ in range(2)];"
        "print(len({data.action.tobytes() for data in runs}))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"1"


def test_an_opponent_is_shown_its_own_seats_views_and_no_more():
    class Keeper(Uneven):
        def policy(self, views):
            shown.append(views)
            return super().policy(views)

    shown = []
    data = collect("greedy", Keeper(), matches=1, seed=0)
    game, expected = Game("standard", int(spawn_seeds(0, 1, collecting._DEALS)[0])), []
    ours, streams = iter(data.action), spawn_seeds(0, 2, collecting._STREAMS)[1:]
    while not game.over:
        if game.player == 0:
            game.play(next(ours))
        else:
            expected.append(views := ViewBatch.of([game.view(1)]))
            game.play(sampled_actions(Uneven().policy(views), streams)[0])
    assert [views.packed.tolist() for views in shown] == [each.packed.tolist() for each in expected]
    assert all(views.packed.flags.owndata for views in shown)


def test_a_policy_is_asked_in_batches_once_for_each_decision():
    agent = Uneven()
    data = collect(agent, matches=500, seed=0)
    assert sum(agent.batches) == len(data)
    assert len(agent.batches) < 30


def test_actions_are_drawn_with_their_chances():
    data = collect(Uneven(), matches=1000, seed=0)
    chances = Uneven().policy(data.views)
    expected, spread = chances.sum(0), np.sqrt((chances * (1 - chances)).sum(0))
    assert (abs(np.bincount(data.action, minlength=50) - expected) < 4 * spread).all()


def test_a_spec_plays_as_it_does_anywhere():
    data = collect("greedy", "random", matches=4, seed=0)
    assert data.action.tolist() == [load("greedy").act(view) for view in data.views]
    assert (data.chance == 1).all()
    data = collect("random", matches=4, seed=0)
    assert np.allclose(data.chance, [1 / len(view.legal_actions()) for view in data.views])


def test_records_give_what_collecting_gave(tmp_path):
    data = collect("random", rules=LUCKY, matches=30, seed=1)
    with koikoi_env.RecordWriter(tmp_path / "games.jsonl") as writer:
        for game in [*replay(data, LUCKY, 1)[0], Game("standard", seed=0)]:
            writer.write(game.record())
    recorded = Trajectories.from_records(tmp_path)
    for column in set(COLUMNS) - {"chance"}:
        np.testing.assert_array_equal(getattr(recorded, column), getattr(data, column))
    assert np.isnan(recorded.chance).all()
    assert (recorded.state() == data.state()).all()
    assert (recorded.views.information_tensors() == data.views.information_tensors()).all()
    for reward in "points", "win":
        [streamed] = read_decisions(tmp_path, 10**6, reward)
        assert (Trajectories.from_records(tmp_path, reward).returns == streamed.returns).all()


def test_records_must_be_finished_and_share_their_rules():
    with pytest.raises(KoiKoiError, match="no finished game"):
        Trajectories.from_records(Game(seed=0).record())
    with pytest.raises(KoiKoiError, match="other rules than the first"):
        Trajectories.from_records(SAMPLES / f"record-{name}v1.jsonl" for name in ("", "own-yaku-"))


def test_a_table_goes_through_parquet_whole(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    data = collect("random", rules="small", matches=5, seed=0)
    parquet.write_table(data.to_arrow(), tmp_path / "a.parquet")
    table = parquet.read_table(tmp_path / "a.parquet")
    expected = {name: getattr(data, name) for name in COLUMNS} | {"scores": data.scores[data.match]}
    expected["observation"], expected["action_mask"] = data.views.observe()
    assert table.to_pydict() == {name: column.tolist() for name, column in expected.items()}
    assert json.loads(table.schema.metadata[b"koikoi"])["version"] == 1
    recalled = data.to_arrow("perfect_recall")["observation"]
    assert recalled.to_pylist() == data.views.information_tensors().tolist()


def test_a_move_is_the_place_of_its_action_in_the_list():
    data = collect("random", matches=5, seed=0)
    listed = [view.legal_actions()[move] for view, move in zip(data.views, data.move, strict=True)]
    assert listed == data.action.tolist()
    pytest.importorskip("pyarrow")
    table = data.to_arrow("moves").to_pydict()
    observations, masks = data.views.observe("moves")
    assert (table["observation"], table["action_mask"]) == (observations.tolist(), masks.tolist())
    assert (table["move"], table["action"]) == (data.move.tolist(), listed)


def test_batches_of_views_join_into_a_buffer():
    first, second = (collect("random", matches=2, seed=seed).views for seed in (0, 1))
    assert list(ViewBatch.concatenate([first, second])) == [*first, *second]
    with pytest.raises(KoiKoiError, match="other rules"):
        ViewBatch.concatenate([first, collect("random", rules="small", matches=1, seed=0).views])


class Cheat:
    def act(self, view):
        return view.unseen[0]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"matches": 0}, KoiKoiError, "matches must be"),
        ({"matches": 10**12}, KoiKoiError, "matches must be"),
        ({"reward": "wins"}, KoiKoiError, "did you mean 'win'"),
        ({"seed": -1}, KoiKoiError, "seed must be"),
        ({"opponent": "gredy"}, KoiKoiError, "did you mean 'greedy'"),
        ({"opponent": Cheat()}, IllegalMoveError, "not legal"),
    ],
)
def test_mistakes_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        collect("random", **{"matches": 2} | arguments)


def test_by_default_each_call_deals_fresh_cards():
    first, second = (collect("greedy", matches=4).views[0] for _ in range(2))
    assert first.hand != second.hand or first.field != second.field


@pytest.mark.parametrize(("opponent", "most"), [("self", 6000), ("greedy", 12_000)])
def test_a_size_that_cannot_fit_is_refused_at_once(monkeypatch, opponent, most):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**8))
    with pytest.raises(KoiKoiError, match=r"matches must be .* 0\.1 GB"):
        collect("random", opponent, matches=most * 5 // 4)
    tracemalloc.start()
    collect("random", opponent, matches=most)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.6e8 < peak < 1e8


def test_a_tensor_of_rows_gives_a_batch_however_few_they_are():
    torch, views = pytest.importorskip("torch"), collect("random", matches=1).views
    for rows in [], [3], [3, 1]:
        assert list(views[torch.tensor(rows, dtype=torch.int64)]) == list(views[rows])
    assert list(views[:1][torch.tensor([True])]) == [views[0]]
    assert views[torch.tensor(3)] == views[3]
