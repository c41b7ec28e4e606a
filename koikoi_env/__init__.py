"""Koi-Koi: the game, its records and its reinforcement-learning environments."""

from koikoi_env.cards import CARDS, Card, Kind
from koikoi_env.core.observation import LAYOUT as OBSERVATION_LAYOUT
from koikoi_env.core.state import KOIKOI, STOP
from koikoi_env.display.prompts import chat_messages
from koikoi_env.envs.aec import env, raw_env
from koikoi_env.envs.batch import BatchEnv, BatchStep
from koikoi_env.envs.registration import register_envs as _register_envs
from koikoi_env.errors import IllegalMoveError, KoiKoiError
from koikoi_env.game.agent import Agent, BatchAgent
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.deal import Deal
from koikoi_env.game.game import Game, Round
from koikoi_env.game.rules import Rules, Score
from koikoi_env.game.view import Phase, Turn, View, ViewBatch
from koikoi_env.game.yaku import Yaku
from koikoi_env.inputs.moves import LAYOUT as MOVES_LAYOUT
from koikoi_env.position import read_position
from koikoi_env.records import (
    Record,
    RecordError,
    RecordWriter,
    read_decisions,
    read_records,
    read_rounds,
)

__all__ = [
    "CARDS",
    "KOIKOI",
    "MOVES_LAYOUT",
    "OBSERVATION_LAYOUT",
    "STOP",
    "Agent",
    "BatchAgent",
    "BatchEnv",
    "BatchStep",
    "Card",
    "Deal",
    "Game",
    "GameBatch",
    "IllegalMoveError",
    "Kind",
    "KoiKoiError",
    "Phase",
    "Record",
    "RecordError",
    "RecordWriter",
    "Round",
    "Rules",
    "Score",
    "Turn",
    "View",
    "ViewBatch",
    "Yaku",
    "chat_messages",
    "env",
    "raw_env",
    "read_decisions",
    "read_position",
    "read_records",
    "read_rounds",
]

_register_envs()
