"""Game records: writing them, reading them back checked, and streaming them as training data."""

from koikoi_env.records.decisions import Decisions, read_decisions
from koikoi_env.records.errors import RecordError
from koikoi_env.records.reader import read_records
from koikoi_env.records.record import Record, RecordedRound
from koikoi_env.records.rounds import read_rounds
from koikoi_env.records.writer import RecordWriter

__all__ = [
    "Decisions",
    "Record",
    "RecordError",
    "RecordWriter",
    "RecordedRound",
    "read_decisions",
    "read_records",
    "read_rounds",
]
