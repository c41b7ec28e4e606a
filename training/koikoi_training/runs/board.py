"""TensorBoard's events. On a full disk, the thread of `SummaryWriter` would print a traceback."""

import io
import time
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from koikoi_training.runs.folder import append

_LONGEST_TEXT = 200  # of a hyperparameter


class Board:
    """A new file of events. It hides what earlier files have from `first_step` on."""

    def __init__(self, run: Path, config: Mapping[str, Any], first_step: int) -> None:
        name = f"events.out.tfevents.{time.time():.0f}.{uuid.uuid4().hex[:8]}"
        self._path = run / "tensorboard" / name
        self._path.parent.mkdir(exist_ok=True)
        self._write(file_version="brain.Event:2")
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))
        self._write(step=first_step, summary=hparams_pb(dict(_flat(config)), str(run)))

    def add(self, steps: int, section: str, values: Mapping[str, float]) -> None:
        scalars = [
            Summary.Value(tag=f"{section}/{key}", simple_value=values[key]) for key in values
        ]
        self._write(step=steps, summary=Summary(value=scalars))

    def _write(self, **contents: Any) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), **contents).SerializeToString())
        append(self._path, record.getvalue())


def _flat(config: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, float | str]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{above}{key}.")
        else:
            yield (
                above + key,
                value if isinstance(value, int | float) else str(value)[:_LONGEST_TEXT],
            )
