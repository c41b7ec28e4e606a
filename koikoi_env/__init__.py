"""Koi-Koi: the game, its records and its reinforcement-learning environments."""

from koikoi_env.agent import Agent
from koikoi_env.cards import CARDS
from koikoi_env.core.observation import LAYOUT as OBSERVATION_LAYOUT
from koikoi_env.core.state import KOIKOI, STOP
from koikoi_env.deal import Deal
from koikoi_env.envs.aec import env, raw_env
from koikoi_env.envs.batch import BatchEnv
from koikoi_env.envs.registration import register_envs as _register_envs
from koikoi_env.errors import IllegalMoveError, KoiKoiError
from koikoi_env.game import Game
from koikoi_env.records import Record, RecordError, RecordWriter, read_decisions, read_records
from koikoi_env.rules import Rules
from koikoi_env.view import View

__all__ = [
    "CARDS",
    "KOIKOI",
    "OBSERVATION_LAYOUT",
    "STOP",
    "Agent",
    "BatchEnv",
    "Deal",
    "Game",
    "IllegalMoveError",
    "KoiKoiError",
    "Record",
    "RecordError",
    "RecordWriter",
    "Rules",
    "View",
    "env",
    "raw_env",
    "read_decisions",
    "read_records",
]

_register_envs()
