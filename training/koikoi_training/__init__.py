"""Who learns Koi-Koi: self-play, Stable-Baselines3 and exploiters. Needs the `train` extra."""

from koikoi_training.exploiter import Exploit, exploit
from koikoi_training.launch.run import Run
from koikoi_training.launch.seeds import train_seeds
from koikoi_training.launch.train import train
from koikoi_training.learner.card_scoring import CardScoringNetwork
from koikoi_training.portable.module_agent import from_module
from koikoi_training.portable.onnx_file import save_onnx
from koikoi_training.runs.evaluation import Evaluation
from koikoi_training.runs.read_curves import plot_curves
from koikoi_training.runs.writer import RunWriter
from koikoi_training.sb3.policy import CardScoringPolicy
from koikoi_training.sb3.vec_env import KoiKoiVecEnv

__all__ = [
    "CardScoringNetwork",
    "CardScoringPolicy",
    "Evaluation",
    "Exploit",
    "KoiKoiVecEnv",
    "Run",
    "RunWriter",
    "exploit",
    "from_module",
    "plot_curves",
    "save_onnx",
    "train",
    "train_seeds",
]
