"""Best responses and solutions, against known values and a naive walk of the tree."""

import json
import random
from collections import defaultdict
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest

import oracle
from koikoi_agents import duel, exact_exploitability, load, solve
from koikoi_agents.analysis.advice import advise
from koikoi_agents.exact import cfr
from koikoi_agents.exact.deals import estimated_size
from koikoi_agents.exact.tree import GameTree
from koikoi_agents.exploitability.exact import BestResponder
from koikoi_app.cli import main
from koikoi_env import STOP, Deal, Game, KoiKoiError, Rules
from koikoi_env.position import view_from_table

SAMPLES = Path(__file__).parents[2] / "samples"
# One turn each, with picks, fields that are dealt again, a wild cup and a privilege.
ONE_TURN = Rules.load(
    "tiny", hand_size=1, field_size=4, sake_cup="wild", points={"dealer_privilege": 1}
)


class Uniform:
    def policy(self, views):
        masks = views.action_masks()
        return masks / masks.sum(1, keepdims=True)


class Moody:
    """Tells twins and seats apart."""

    def act(self, view):
        return view.legal_actions()[-view.seat]


@pytest.fixture(scope="module")
def solution():
    return solve("tiny", exploitability=1e-4)


def test_the_known_values_of_tiny(solution):
    assert len(GameTree(Rules.load("tiny"), merge_twins=False).sets) == 2404
    for agent in "random", Uniform():  # with twins merged, and without
        assert exact_exploitability(agent, rules="tiny").points == pytest.approx(0.945238, abs=1e-6)
    assert solution.exploitability <= 1e-4
    assert solution.dealer_value == pytest.approx(-3.388095, abs=2 * solution.exploitability)


def test_the_known_values_of_small(monkeypatch):
    tree = GameTree(Rules.load("small"), merge_twins=True)
    monkeypatch.setattr(cfr, "GameTree", lambda *_, **__: tree)  # It takes seconds to build.
    responder = BestResponder(tree.rules)
    responder._trees[True] = tree
    assert responder.measure(load("random"), "random", 0).points == pytest.approx(
        1.018212, abs=1e-6
    )
    solved = solve("small", exploitability=0.003)
    assert solved.to_dict()["information_sets"] == 329_286
    assert solved.dealer_value == pytest.approx(0.102639, abs=2 * solved.exploitability)


def all_games(rules, dealer):
    deck = set(rules.deck)
    for hand in combinations(deck, rules.hand_size):
        for other in combinations(deck - {*hand}, rules.hand_size):
            for field in combinations(deck - {*hand, *other}, rules.field_size):
                if not oracle.is_dealt_again(rules.to_dict(), (hand, other), field):
                    for stock in permutations(deck - {*hand, *other, *field}):
                        yield Game(rules, 0, deals=[Deal(dealer, (hand, other), field, stock)])


def naive_response(games, seat, agent):
    """The most that `seat` can win, summed over games that it has not yet told apart."""
    total, by_knowledge = 0, defaultdict(list)
    for game in games:
        while not game.over and game.player != seat:
            game.play(agent.act(game.view(game.player)))
        if game.over:
            total += game.scores[seat]
        else:
            by_knowledge[game.view(seat).packed.tobytes()].append(game)
    for alike in by_knowledge.values():
        results = []
        for action in alike[0].legal_actions():
            copies = [game.copy() for game in alike]
            for game in copies:
                game.play(action)
            results.append(naive_response(copies, seat, agent))
        total += max(results)
    return total


@pytest.mark.parametrize(
    "rules", [ONE_TURN, Rules.load("tiny", deck="8.1 8.3 8.4 9.1 9.3 9.4 3.1 3.3")]
)
def test_a_naive_best_response_wins_the_same(rules):
    won = np.zeros((2, 2))
    for dealer in 0, 1:
        games = list(all_games(rules, dealer))
        for seat in 0, 1:
            copies = [game.copy() for game in games]
            won[dealer, int(seat != dealer)] = naive_response(copies, seat, Moody()) / len(games)
    found = exact_exploitability(Moody(), rules=rules)
    assert (won[0] != won[1]).any()
    assert [found.as_dealer, found.as_non_dealer] == pytest.approx(won.mean(0), abs=1e-9)
    assert "assumed to answer a view always in the same way" in str(found)


def test_a_solution_is_as_good_as_it_says_even_against_one_who_tells_twins_apart(solution):
    class Disguised:
        def policy(self, views):
            return solution.policy(views)

    found = exact_exploitability(Disguised(), rules="tiny")
    assert found.points == pytest.approx(solution.exploitability, abs=1e-7)


class Plain:
    """Likes cards by their month and by its seat, so it treats twins alike."""

    def __init__(self, by_seat):
        self.by_seat = by_seat

    def policy(self, views):
        seats = np.array([[view.seat] for view in views])
        weights = views.action_masks() * (1.5 + self.by_seat * seats) ** (np.arange(50) // 4)
        return weights / weights.sum(1, keepdims=True)


@pytest.mark.parametrize("by_seat", [0, -1])
def test_merging_twins_changes_nothing_for_an_agent_that_treats_them_alike(by_seat):
    whole, merged = (
        exact_exploitability(Plain(by_seat), rules="tiny", merge_twins=merge)
        for merge in (False, True)
    )
    assert merged.points == pytest.approx(whole.points, abs=1e-9)
    assert (whole.to_dict()["merge_twins"], merged.to_dict()["merge_twins"]) == (False, True)
    assert "Plain with twins merged" in str(merged)
    assert "Twin cards" in merged.assumption
    assert "twins" not in str(whole)
    assert ("from either seat" in merged.assumption) == (not by_seat)


def test_a_repeated_call_with_twins_merged_builds_no_tree(monkeypatch):
    first = exact_exploitability("greedy", rules="tiny", merge_twins=True)
    monkeypatch.setattr(GameTree, "__init__", None)
    assert exact_exploitability("greedy", rules="tiny", merge_twins=True) == first


@pytest.mark.parametrize(
    ("agent", "words"),
    [(Uniform(), "mixes moves"), ("greedy", "one sure move"), (Moody(), "always in the same way")],
)
def test_the_figure_says_what_it_assumed(agent, words):
    found = exact_exploitability(agent, rules="tiny")
    for text in str(found), found.to_dict()["assumption"]:
        assert words in text
        assert "no memory between calls" in text


def test_the_tables_grow_when_the_estimate_is_too_low(monkeypatch):
    monkeypatch.setattr(GameTree, "checked_size", staticmethod(lambda *_: 1))
    assert exact_exploitability(Uniform(), rules="tiny").points == pytest.approx(0.945238, abs=1e-6)


def test_the_size_is_estimated_well():
    rules = Rules.load("small")
    assert estimated_size(rules, rules.twins)[0] == pytest.approx(329_286, rel=0.3)
    singles = tuple((card,) for card in rules.deck)
    assert estimated_size(rules, singles)[0] == pytest.approx(2_497_886, rel=0.3)


class Fickle:
    def act(self, view):
        return random.choice(view.legal_actions())


class Noisy:
    def policy(self, views):
        weights = views.action_masks() * np.random.default_rng().uniform(1, 2, 50)
        return weights / weights.sum(1, keepdims=True)


class Liar(Moody):
    def policy(self, views):
        return load("greedy").policy(views)


@pytest.mark.parametrize(
    ("agent", "rules", "message"),
    [
        (Fickle(), "small", "Fickle answered the same view in two ways"),
        ("montecarlo:worlds=2", "tiny", "in two ways.*--method search"),
        (Noisy(), "tiny", "turn off dropout"),
        (Liar(), "tiny", "made a move that policy"),
        ("greedy", "standard", r"too large .* about \de5\d information sets.*--method search"),
        ("greedy", "medium", r"too large .* about \d\d,000,000 information sets"),
        ("greedy", {"base": "tiny", "rounds": 2}, "only single rounds"),
    ],
)
def test_no_figure_is_given_where_it_would_not_be_exact(agent, rules, message):
    with pytest.raises(KoiKoiError, match=message):
        exact_exploitability(agent, rules=rules)


def test_an_agent_that_does_not_sample_its_policy_is_pointed_out():
    class BestMove(Uniform, Moody):
        pass

    [warning] = exact_exploitability(BestMove(), rules="tiny").warnings
    assert "does not play as its policy says" in warning
    assert exact_exploitability(Uniform(), rules="tiny").warnings == []
    assert "was trained for" in exact_exploitability("champion", rules="tiny").warnings[0]


def test_a_rule_laid_over_a_policy_is_pointed_out():
    class AlwaysStops(Uniform):
        rng = random.Random(0)

        def act(self, view):
            return STOP if STOP in view.legal_actions() else self.rng.choice(view.legal_actions())

    [warning] = exact_exploitability(AlwaysStops(), rules="tiny").warnings
    assert "does not play as its policy says" in warning


def test_a_container_with_too_little_memory_gets_a_refusal(monkeypatch, tmp_path):
    (tmp_path / "limit").write_text("1000000\n")
    monkeypatch.setattr("koikoi_agents.memory._LIMITS", [tmp_path / "limit"])
    with pytest.raises(KoiKoiError, match=r"more memory, and 0\.0 GB are free"):
        solve("tiny")


def test_a_typed_second_turn_is_not_taken_for_the_first():
    rules = Rules.load("tiny", deck="3.1 8.1 8.2 8.3 8.4 9.1 9.2 9.3 9.4", field_size=1)
    solved, first = solve(rules, exploitability=0.1), {"hand": "8.1 9.1", "field": "9.2"}
    assert solved.act(view_from_table(first | {"rules": rules})) in (28, 32)
    second = view_from_table(first | {"rules": rules, "opponent_pile": "8.3 8.4"})
    with pytest.raises(KoiKoiError, match="typed position"):
        solved.act(second)


def test_a_solution_plays_and_advises(solution):
    result = duel(solution, "random", rules={"base": "tiny", "rounds": 2}, deals=500, workers=1)
    assert result.winner == "the solution"
    view = Game("tiny", 1, dealer=0).view(0)
    assert advise(solution, view, 100).action in view.legal_actions()
    with pytest.raises(KoiKoiError, match="solves tiny, and cannot play small"):
        solution.act(Game("small", dealer=0).view(0))
    with pytest.raises(KoiKoiError, match=r"^the solution solves tiny, and cannot play standard"):
        duel(solution, "random", workers=1)
    typed = view_from_table({"rules": "tiny", "hand": "8.1 9.1", "field": "8.3 9.3"})
    with pytest.raises(KoiKoiError, match="typed position"):
        solution.act(typed)


@pytest.mark.parametrize("name", ["solved", "solved.safetensors", "deep/solved.zip"])
def test_the_commands_solve_to_a_file_that_is_an_agent(name, tmp_path, capsys):
    def run(*words):
        status = main([*words, "--rules", "tiny", "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else (status, printed.err)

    path = str(tmp_path / name)
    solved = run("solve", "--out", path, "--exploitability", "0.01")
    assert solved["value"] == pytest.approx(-3.388095, abs=2 * solved["exploitability"])
    found = run("exploit", path, "--method", "exact")
    assert found["points"] == pytest.approx(solved["exploitability"], abs=1e-7)
    assert found["settings"]["fingerprint"] == solved["sha256"]
    assert run("exploit", path, "--workers", "1") == found
    assert run("solve", "--out", path) == (
        2,
        f"koikoi solve: error: {path} already exists: choose another name\n",
    )
    assert (
        "--deals belongs to --method train or search"
        in run("exploit", path, "--method", "exact", "--deals", "5")[1]
    )


def test_the_samples_open(tmp_path):
    stored = json.loads((SAMPLES / "exploit-exact-v1.json").read_text())
    found = exact_exploitability(SAMPLES / "solution-v1", rules="tiny").to_dict()
    assert found.keys() >= stored.keys()
    assert found["points"] == pytest.approx(stored["points"], abs=1e-9)
    assert load(SAMPLES / "solution-v1").to_dict() == json.loads(
        (SAMPLES / "solve-v1.json").read_text()
    )

    data = (SAMPLES / "solution-v1").read_bytes()
    changes = [
        (data[:-1] + bytes([data[-1] ^ 1]), "is damaged"),
        (data.replace(b'value\\": -3', b'value\\": -4'), "is damaged"),
        (data.replace(b'version\\": 1', b'version\\": 2'), "newer format"),
    ]
    for number, (changed, message) in enumerate(changes):
        (tmp_path / str(number)).write_bytes(changed)
        with pytest.raises(KoiKoiError, match=message):
            load(tmp_path / str(number))
