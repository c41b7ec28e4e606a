import json
import re
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.analysis.advice import advise, paired_loss
from koikoi_agents.analysis.agreement import agreement, clustered_rate
from koikoi_agents.analysis.verdicts import verdicts as judged
from koikoi_agents.search.look_ahead import Samples
from koikoi_app.cli import main
from koikoi_env import CARDS, STOP, Deal, Game, RecordWriter
from koikoi_env.position import view_from_table
from support import played_out

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "position.toml"


@pytest.fixture(scope="module")
def champion():
    return load("champion")


@pytest.fixture(scope="module")
def records():
    return [played_out(Game(seed=seed), seed).record(["A\x1b", "B"]) for seed in range(3)]


@pytest.fixture
def games(tmp_path, records):
    with RecordWriter(tmp_path / "games.jsonl") as writer:
        for record in records:
            writer.write(record)
    return tmp_path / "games.jsonl"


def output(capsys, *words):
    assert main(list(map(str, words))) == 0
    return capsys.readouterr().out


def loss_of(values, objective="points", families=None):
    families = np.arange(len(values[0])) if families is None else families
    return paired_loss(Samples(np.array(values), families), 0, 1, objective)


def test_noise_and_trifles_are_not_clear():
    rng = np.random.default_rng(0)
    noise = rng.standard_t(3, (1000, 2, 512)) * 3 + rng.normal(0, 20, (1000, 1, 512))
    assert sum(loss_of([a, b]).clear for a, b in noise) <= 5
    assert sum(loss_of([a + 2, b]).clear for a, b in noise) >= 950
    assert not loss_of([np.full(512, 0.05), np.zeros(512)]).clear
    assert loss_of([np.full(512, 0.05), np.zeros(512)], "win").clear


def test_worlds_that_repeat_a_hand_do_not_shrink_the_error():
    values, families = np.random.default_rng(0).normal(size=(2, 100)), np.arange(100).repeat(4)
    repeated = loss_of(values[:, families], families=families)
    assert repeated.error == pytest.approx(loss_of(values).error, rel=0.02)


def test_random_play_is_marked_and_the_judges_own_is_not(champion, records):
    verdicts = [verdict for record in records for verdict in judged(champion, record, worlds=128)]
    assert any(verdict.loss.clear for verdict in verdicts)
    assert all(len(verdict.view.legal_actions()) > 1 for verdict in verdicts)
    game = Game(seed=0)
    while not game.over:
        game.play(champion.act(game.view(game.player)))
    assert {verdict.loss for verdict in judged(champion, game.record())} == {(0, 0, False)}
    assert agreement(champion, [game.record()])["all"].rate.value == 1


def test_hidden_cards_do_not_change_a_verdict(champion):
    deal = Game(seed=1, dealer=0).current_round.deal
    other = Deal(
        hands=(deal.hands[0], deal.stock[:8]),
        field=deal.field,
        stock=deal.stock[8:] + deal.hands[1],
        dealer=0,
    )
    verdicts = []
    for game in (Game(deals=[deal]), Game(deals=[other])):
        game.play(advise(champion, game.view(0), 100).choices[-1].action)
        verdicts += judged(champion, game.record(), worlds=100)
    assert verdicts[0] == verdicts[1]
    assert verdicts[0].loss.error > 0


def test_stopping_the_last_round_is_worth_its_stake(champion):
    view = view_from_table({
        "hand": "8.1 7.1 1.3 4.2 12.2", "field": "8.2 7.3 2.3 5.3 11.2 4.3", "decide": True,
        "pile": "3.1 3.3 10.1 10.3 9.1 9.2", "opponent_pile": "1.1 1.2 6.1 6.3 12.1 12.3",
    })  # fmt: skip
    assert advise(champion, view, 100).values[STOP] == 3


def test_advice_is_the_best_of_its_own_numbers(champion, records):
    differs = 0
    for game, _ in records[0].steps():
        view = game.view(game.player)
        advice = advise(champion, view, 100)
        assert advice.values[advice.action] == max(advice.values.values())
        still_close = True
        for action, value, loss in advice.choices[1:]:
            assert loss.value == pytest.approx(advice.values[advice.action] - value)
            still_close &= loss.value <= max(3 * loss.error, 0.1)
            assert (action in advice.close) == still_close
        differs += advice.action != champion.act(view)
    assert differs


def test_a_uniform_policy_reviews_by_looking_ahead(records):
    class Uniform:
        def policy(self, views):
            masks = views.action_masks()
            return masks / masks.sum(1, keepdims=True)

    verdicts = list(judged(load(Uniform()), records[0], worlds=100))
    assert np.mean([verdict.loss.value for verdict in verdicts]) > 0.1
    assert any(verdict.loss.clear for verdict in verdicts)


def test_agreement_counts_choices_and_chance(records):
    class Lowest:
        def act(self, view):
            return view.legal_actions()[0]

    steps = [(game.legal_actions(), move) for record in records for game, move in record.steps()]
    free = [(legal, move) for legal, move in steps if len(legal) > 1]
    kinds = agreement(load(Lowest()), records)
    every = kinds.pop("all")
    assert every.decisions == len(free) == sum(row.decisions for row in kinds.values())
    assert every.rate.value == pytest.approx(np.mean([legal[0] == move for legal, move in free]))
    assert every.chance == pytest.approx(np.mean([1 / len(legal) for legal, _ in free]))

    def name(action):
        return CARDS[action].name if action < STOP else action

    alike = [name(legal[0]) == name(move) for legal, move in free if len(set(map(name, legal))) > 1]
    merged = agreement(load(Lowest()), records, merge_chaff=True)["all"]
    assert (merged.decisions, merged.rate.value) == (len(alike), pytest.approx(np.mean(alike)))


def test_intervals_cover_although_matches_differ():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        trials = rng.integers(20, 100, 30)
        _, low, high = clustered_rate(rng.binomial(trials, rng.beta(3, 2, 30)), trials)
        covered += low < 0.6 < high
    assert 930 <= covered <= 975


def test_review_command(capsys, games, records):
    options = ["review", games, "--game", 2, "--seat", 0, "--worlds", 100]
    (game,) = json.loads(output(capsys, *options, "--all", "--json"))["games"]
    (seat,) = game["seats"]
    assert (game["game"], seat["choices"]) == (2, len(game["moves"]))
    for move in game["moves"]:
        assert (move["seat"], move["action"]) == (0, records[1].rounds[0].actions[move["move"] - 1])
    text = output(capsys, *options)
    assert text.count("? Move") == text.count("Move") == seat["marked"]
    assert "\x1b" not in text
    assert f": {seat['score']:+} in all; by round {records[1].scores[0]:+}\n" in text
    assert output(capsys, *options, "--all", "--table").count("Legal actions") == seat["choices"]


def test_agreement_command_reads_past_a_bad_file(capsys, games):
    assert re.search(r"all +\d+ +3 ", output(capsys, "review", games, "--agreement"))
    assert main(["review", str(EXAMPLE), str(games), "--agreement", "--json"]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["kinds"]["all"]["matches"] == 3
    assert "not a file of game records" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--game 4", "there is no game 4, only 3"),
        ("--agent greedi", "did you mean"),
        ("--worlds 5", "from 100"),
        ("--seat 2", "--seat must be"),
        ("--agreement --all", "lists no moves"),
    ],
)
def test_bad_options(capsys, games, options, message):
    assert main(["review", str(games), *options.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("agent", ["champion", "greedy"])
def test_advise_command(capsys, agent):
    command = "advise", EXAMPLE, "--worlds", 100, "--agent", agent
    advice = json.loads(output(capsys, *command, "--json"))
    moves = advice["moves"]
    assert advice["preferred"] == moves[0]["action"]
    assert {CARDS[move["action"]].code for move in moves} == {
        "8.1", "9.2", "7.1", "1.3", "4.2", "12.2",
    }  # fmt: skip
    assert [move["loss"] for move in moves] == sorted(move["loss"] for move in moves)
    text = output(capsys, *command)
    assert f"1. {moves[0]['name']} *" in text
    assert "You dealt. You hold 6 cards and the opponent 6." in text


@pytest.mark.filterwarnings("ignore:champion was trained")
def test_the_documented_position(capsys, tmp_path):
    page = (ROOT / "docs" / "review.md").read_text(encoding="utf-8")
    path = tmp_path / "position.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    assert "Stop for 3 points" in output(capsys, "advise", path)
    changed = ["--rules", "house", "--set", "points.flower_viewing=4"]
    assert "Stop for 4 points" in output(capsys, "advise", path, *changed)
