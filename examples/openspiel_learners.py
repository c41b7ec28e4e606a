"""Train one of OpenSpiel's own learners on a small deck, and keep the result as an agent.

    python examples/openspiel_learners.py mccfr --seed 1 --out runs/mccfr/seed-1
    koikoi exploit examples/openspiel_learners.py:Learned:path=runs/mccfr/seed-1/policy.npz \
        --rules small --method exact

`mccfr` is external-sampling Monte Carlo CFR, and `nfsp` is neural fictitious self-play. Both need
the `openspiel` extra, and `nfsp` also torch and dm-tree. `Learned` needs none of them.
"""

import argparse
import json
import time
import zipfile
from pathlib import Path

import numpy as np

from koikoi_env import OBSERVATION_LAYOUT, KoiKoiError, Rules

VERSION = 1
BATCH = 512  # views at a time, whose tensors then stay in the processor's cache


def train_mccfr(game, steps, seed):
    """`steps` iterations. Returns the average policy of each information state that was met."""
    from open_spiel.python.algorithms import external_sampling_mccfr

    met = {}

    class Solver(external_sampling_mccfr.ExternalSamplingSolver):
        def _update_regrets(self, state, player):
            if state.current_player() >= 0 and len(state.legal_actions()) > 1:
                met.setdefault(state.information_state_string(), state)
            return super()._update_regrets(state, player)

    np.random.seed(seed)
    solver = Solver(game)
    for _ in range(steps):
        solver.iteration()

    policy, keys = solver.average_policy(), []
    chances = np.zeros((len(met), game.num_distinct_actions()), np.float32)
    for row, state in zip(chances, met.values(), strict=True):
        keys.append(table_keys(state.view(state.current_player()).information_tensor()))
        for action, chance in policy.action_probabilities(state).items():
            row[action] = chance
    return {"keys": np.array(keys), "chances": chances}


def table_keys(tensors):
    """Within one round, which entries of a tensor are zero tells information states apart."""
    return np.packbits(tensors != 0, axis=-1)


def train_nfsp(game, steps, seed):
    """`steps` rounds of self-play. Returns each player's network of its average policy."""
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch import nfsp

    env = rl_environment.Environment(game)
    env.seed(seed)
    learners = [
        nfsp.NFSP(
            player,
            game.information_state_tensor_size(),
            game.num_distinct_actions(),
            hidden_layers_sizes=[64],
            reservoir_buffer_capacity=20_000,
            replay_buffer_capacity=10_000,
            anticipatory_param=0.5,
            batch_size=64,
            learn_every=32,
            min_buffer_size_to_learn=500,
            optimizer_str="adam",
            rl_learning_rate=0.003,
            sl_learning_rate=0.003,
            update_target_network_every=100,
            epsilon_start=0.1,
            epsilon_end=0.01,
            epsilon_decay_duration=steps,
            seed=10 * seed + 5 * player,
        )
        for player in (0, 1)
    ]

    def ask(learner, step):
        tensors = step.observations["info_state"]  # It would convert this list several times.
        tensors[learner.player_id] = np.array(tensors[learner.player_id], np.float32)
        return learner.step(step)

    for _ in range(steps):
        step = env.reset()
        while not step.last():
            step = env.step([ask(learners[step.current_player()], step).action])
        for learner in learners:
            ask(learner, step)
    return {
        f"player{player}_{number}": weights.detach().numpy()
        for player, learner in enumerate(learners)
        for number, weights in enumerate(learner._avg_network.parameters())
    }


LEARNERS = {"mccfr": (train_mccfr, 5_000), "nfsp": (train_nfsp, 3_000)}


class Learned:
    """What a learner left in `path`. A table plays at random where it has no entry."""

    def __init__(self, path: str):
        try:
            with np.load(Path(path).expanduser(), allow_pickle=False) as file:
                self.arrays = dict(file)
            about = json.loads(self.arrays["about"].item())
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise KoiKoiError(f"cannot read {path} as a learner's policy.npz: {error}") from None
        if about.get("version") != VERSION:
            raise KoiKoiError(f"{path} is not in version {VERSION} of this example's format")
        self.rules = Rules.load(about["rules"])
        self.rows = {key.tobytes(): row for row, key in enumerate(self.arrays.get("keys", ()))}

    def policy(self, views):
        if views.rules != self.rules:
            raise KoiKoiError(f"it learned the rules {self.rules.name}, not {views.rules.name}")
        weigh = self._from_table if "keys" in self.arrays else self._from_networks
        weights = views.action_masks().astype(np.float64)
        choices = np.flatnonzero(weights.sum(axis=1) > 1)
        for start in range(0, len(choices), BATCH):
            rows = choices[start : start + BATCH]
            weights[rows] = weigh(views[rows].information_tensors(), weights[rows])
        return weights / weights.sum(axis=1, keepdims=True)

    def _from_table(self, tensors, masks):
        rows = np.array([self.rows.get(key.tobytes(), -1) for key in table_keys(tensors)])
        return np.where(rows[:, None] >= 0, self.arrays["chances"][rows], masks)

    def _from_networks(self, tensors, masks):
        logits = np.empty(masks.shape)
        deals = tensors[:, OBSERVATION_LAYOUT["is_dealer"].start] == 1
        for player, rows in enumerate((deals, ~deals)):  # Player 0 is the dealer.
            inner, inner_bias, outer, bias = (self.arrays[f"player{player}_{n}"] for n in range(4))
            logits[rows] = np.maximum(tensors[rows] @ inner.T + inner_bias, 0) @ outer.T + bias
        logits[masks == 0] = -np.inf
        return np.exp(logits - logits.max(axis=1, keepdims=True))


def train(learner, rules, steps, seed, path):
    from koikoi_env.openspiel import load_game

    game = load_game(rules)
    if game.rules.rounds > 1:
        raise KoiKoiError(f"this example is for one round, but the rules have {game.rules.rounds}")
    started = time.process_time()
    arrays = LEARNERS[learner][0](game, steps, seed)
    seconds = time.process_time() - started
    about = {"version": VERSION, "learner": learner, "steps": steps, "seed": seed}
    unfinished = path.with_suffix(".unfinished.npz")
    about["rules"] = game.rules.to_dict()
    np.savez_compressed(unfinished, about=json.dumps(about), **arrays)
    unfinished.replace(path)
    return seconds


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("learner", choices=LEARNERS)
    parser.add_argument("--out", type=Path, required=True, help="the folder for policy.npz")
    parser.add_argument("--rules", default="small", help="a preset or a file (default: small)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, help="iterations of mccfr, or rounds of nfsp")
    options = parser.parse_args(arguments)
    steps = LEARNERS[options.learner][1] if options.steps is None else options.steps
    path = options.out.expanduser() / "policy.npz"
    if path.exists():
        parser.error(f"{path} exists: choose another --out")
    if steps < 1 or not 0 <= options.seed < 10**8:
        parser.error("--steps must be 1 or more, and --seed from 0 to 99999999")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        seconds = train(options.learner, options.rules, steps, options.seed, path)
    except (KoiKoiError, ModuleNotFoundError, OSError) as error:
        hint = ": pip install dm-tree" * (getattr(error, "name", None) == "tree")
        parser.exit(2, f"{parser.prog}: {error}{hint}\n")
    print(f"{steps:,} steps took {seconds:.0f} s of processor time. The agent is")
    print(f"{__file__}:Learned:path={path}")


if __name__ == "__main__":
    main()
