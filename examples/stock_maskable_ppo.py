"""Train MaskablePPO with its stock policy against `greedy`, with settings that suit this game.

    python examples/stock_maskable_ppo.py --seed 1 --out runs/stock/seed-1.zip
    koikoi benchmark runs/stock:allow_pickle=true

Needs the `train` extra.
"""

import argparse
from pathlib import Path

from sb3_contrib import MaskablePPO

from koikoi_training import KoiKoiVecEnv


def train(steps, seed, observation):
    model = MaskablePPO(
        "MultiInputPolicy",
        KoiKoiVecEnv(512, opponent="greedy", observation=observation),
        n_steps=16,
        batch_size=512,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.8,
        vf_coef=0.5 / 6**2,  # A return is about 6 points.
        learning_rate=lambda remaining: 2e-3 * max(remaining, 0),
        seed=seed,
        device="cpu",
    )

    def lower_entropy_bonus(*_):
        model.ent_coef = 0.06 * max(1 - model.num_timesteps / steps, 0)
        return True

    return model.learn(steps, callback=lower_entropy_bonus)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--out", type=Path, required=True, help="a new .zip file")
    parser.add_argument("--observation", choices=["moves", "standard"], default="moves")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=500_000, help="decisions to train on")
    options = parser.parse_args(arguments)
    if options.out.exists() or options.out.suffix != ".zip":
        parser.error(f"--out must name a new .zip file, not {options.out}")
    if options.steps < 1 or not 0 <= options.seed < 2**32:
        parser.error("--steps must be 1 or more, and --seed from 0 to 4294967295")
    options.out.parent.mkdir(parents=True, exist_ok=True)
    train(options.steps, options.seed, options.observation).save(options.out)


if __name__ == "__main__":
    main()
