"""What the tests of training share: runs that take a moment."""

import json

from koikoi_training import train

TINY = {
    "num_envs": 32, "horizon": 8, "batch_size": 128, "width": 16, "steps": 1024, "threads": 1,
    "evaluations": 1, "evaluation_deals": 4, "evaluate_against": "random", "device": "cpu",
}  # fmt: skip


def tiny_run(trainer, out, **changes):
    return train(trainer, out, progress=False, **TINY | changes)


def flags(**changes):
    return [f"--set={key}={value}" for key, value in (TINY | changes).items()]


def options(**changes):
    return " ".join(flags(**changes))


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def printed_command(text):
    return text.rpartition(": koikoi ")[2].splitlines()[0]


def after_iteration(monkeypatch, number, happen):
    """Call `happen` once, as the iteration of that number ends."""
    waiting = [happen, *[lambda: None] * (number - 1)]
    check = "koikoi_training.learner.learner.Learner.check_finite"
    monkeypatch.setattr(check, lambda _: waiting and waiting.pop()())
