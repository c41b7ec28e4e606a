"""Rules, deals and games for tests."""

import random

import numpy as np

import oracle
from koikoi_agents.network.model import weight_shapes
from koikoi_agents.network.weights import Weights
from koikoi_env import KOIKOI, Deal, Game, Rules
from koikoi_env.core.options import KOIKOI_BONUSES
from koikoi_env.game.view import Phase
from oracle import cards

PRESETS = ("standard", "tournament", "house", "nintendo", "koikoi-japan")
SMALL_PRESETS = ("tiny", "small", "medium")
YAKU_KEYS = tuple(Rules.load().points)


def random_rules(rng):
    """Every option drawn independently, with about a third of the yaku switched off."""
    switches = [key for key, value in Rules.load().to_dict().items() if isinstance(value, bool)]
    return Rules.load(
        rounds=rng.choice([1, 2, 4]),
        starting_points=rng.choice([0, 0, 5, 30]),
        first_month=rng.randint(1, 12),
        koikoi_bonus=rng.choice(KOIKOI_BONUSES),
        call_limit=rng.choice([0, 0, 1, 2, 3]),
        double_from=rng.choice([0, 1, 7, 15]),
        sake_cup=rng.choice(["animal", "chaff", "wild"]),
        viewing_after_call=rng.choice([0, 1, 9]),
        points={key: rng.choice([0, 0, 0, 1, 2, 3, 5, 8, 13]) for key in YAKU_KEYS},
        **{key: rng.random() < 0.5 for key in switches},
    )


def random_house_rules(rng):
    """Random options on a random deck, with random yaku added and built-in ones changed."""
    hand_size, field_size = rng.randint(1, 8), rng.randint(0, 8)
    size = rng.randint(4 * hand_size + field_size, 48)
    by_month = [4 * month + place for month in rng.sample(range(12), 12) for place in range(4)]
    deck = by_month[:size] if rng.random() < 0.6 else rng.sample(range(48), size)
    own = [f"own_{number}" for number in range(rng.choice([1, 3, 8, 42]))]
    keys = [*YAKU_KEYS[:-2], *own]

    def row(key):
        cards = rng.sample([*deck, *set(range(48)).difference(deck)][: size + 2], min(size, 6))
        del cards[rng.randint(1, 6) :]
        others = [card for card in deck if card not in cards]
        optional = {
            "each_more": rng.randint(0, 3),
            "more_from": rng.sample(deck, rng.randint(0, 4)),
            "replaces": rng.sample([other for other in keys if other != key], rng.randint(0, 3)),
            "needs_another": True,
            "month_only": True,
        }
        fields = {name: value for name, value in optional.items() if rng.random() < 0.3}
        needed = 1 if "month_only" in fields or key == "month_cards" else rng.randint(1, len(cards))
        return fields | {
            "cards": cards,
            "needed": needed,
            "requires": cards[: rng.random() < 0.2],
            "spoiled_by": others[: rng.choice([0, 0, 1, 2])],
        }

    switches = "deal_alternates redeal_four_pairs_on_field pay_held_yaku privilege_needs_no_yaku"
    return Rules.load(
        random_rules(rng),
        deck=deck,
        hand_size=hand_size,
        field_size=field_size,
        yaku={key: row(key) for key in [*own, *rng.sample(YAKU_KEYS[:-2], 3)]},
        points={key: rng.randint(0, 5) for key in own},
        **{key: rng.random() < 0.5 for key in switches.split()},
    )


def bold_action(legal, rng):
    """A random action that mostly calls koi-koi, so that long rounds are met too."""
    return KOIKOI if KOIKOI in legal and rng.random() < 0.5 else rng.choice(legal)


def positions(game, seed=0):
    """Play `game` at random, yielding it before each action and once more at the end."""
    rng = random.Random(seed)
    while not game.over:
        yield game
        game.play(bold_action(game.legal_actions(), rng))
    yield game


def played_out(game, seed=0):
    for _ in positions(game, seed):
        pass
    return game


def game_in_phase(phase, rules="standard"):
    """The first seeded game to reach `phase` once both seats have had a turn."""
    for seed in range(1000):
        for game in positions(Game(rules, seed), seed):
            view = game.view(0)
            if view.phase is Phase(phase) and len(view.turns) > 2:
                return game
    raise AssertionError(f"no game reached {phase}")


def stacked_deal(hand="", other_hand="", field="", stock="", dealer=0):
    """A deal that starts as written ("1.1 8.2"). The rest is filled in with no lucky hand."""
    given = [cards(part) for part in (hand, other_hand, field, stock)]
    rest = sorted(oracle.DECK.difference(*given))
    rng = random.Random(0)
    while True:
        rng.shuffle(rest)
        spare = iter(rest)
        parts = [
            part + [next(spare) for _ in range(size - len(part))]
            for part, size in zip(given, (8, 8, 8, 24), strict=True)
        ]
        if not any(oracle.is_lucky(parts[i]) and not oracle.is_lucky(given[i]) for i in range(3)):
            return Deal(dealer, parts[:2], parts[2], parts[3])


def oracle_for(game):
    """The oracle, dealt the cards of a new game. Play each action in `game` first."""

    def deal_for(number):
        return (*game.history, game.current_round)[number - 1].deal

    return oracle.Match(game.rules.to_dict(), deal_for)


def random_weights(seed=0, rules="standard", reads_yaku=True, heads=()):
    rng, shapes = np.random.default_rng(seed), weight_shapes(16, reads_yaku, heads)
    arrays = {name: rng.normal(0, 0.2, shape).astype("f4") for name, shape in shapes.items()}
    return Weights(arrays, Rules.load(rules), "points", 6.0)


def sampled_values(player, view, actions, worlds):
    """What each action (rows) brings in each of the same worlds (columns)."""
    from koikoi_agents.search.look_ahead import LookAhead

    return LookAhead.of(player, view.rules).samples(view, actions, worlds).values
