"""A record as an animated GIF."""

import io
from collections.abc import Iterator

from PIL import Image

from koikoi_env.config.files import PathLike, atomic_write, user_path
from koikoi_env.config.settings import number, whole_number
from koikoi_env.display.scoring import lucky_cards
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.game import Game, Round
from koikoi_env.pictures.table import draw_showing
from koikoi_env.records import Record

FRAME_LIMIT = 600  # Pillow holds every frame in memory, at 0.7 MB each.
_ROUND_END_HOLD = 3


def save_gif(
    record: Record,
    path: PathLike,
    seat: int = 0,
    *,
    render_all: bool = False,
    seconds: float = 1.2,
    overwrite: bool = False,
) -> None:
    """Write a record as `seat` saw it: a frame before each action, and one as each round ends.

    Each frame lasts `seconds`. `render_all` shows the opponent's hand, which is otherwise face down
    but for the cards that make it lucky.
    """
    if not isinstance(record, Record):
        raise KoiKoiError(f"expected a Record, such as game.record(), not {type(record).__name__}")
    seat, seconds = whole_number("seat", seat, 0, 1), number("seconds", seconds, 0.02, 60)
    path = user_path(path)
    if path.exists() and not overwrite:
        raise KoiKoiError(f"{path} already exists: choose another name")
    durations = [
        round(1000 * seconds * hold)
        for played in record.rounds
        for hold in [1] * len(played.actions) + [_ROUND_END_HOLD]
    ]
    if len(durations) > FRAME_LIMIT:
        raise KoiKoiError(f"a GIF holds at most {FRAME_LIMIT} frames, not {len(durations):,}")

    first, *rest = (_frame(moment, seat, render_all) for moment in _moments(record))
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    try:
        atomic_write(path, file.getvalue())
    except OSError as error:
        raise KoiKoiError(f"cannot write {path}: {error.strerror}") from None


def _frame(moment: Game | Round, seat: int, render_all: bool) -> Image.Image:
    other = moment.view(1 - seat)
    image = draw_showing(moment.view(seat), other.hand if render_all else lucky_cards(other))
    return image.quantize(method=Image.Quantize.FASTOCTREE)


def _moments(record: Record) -> Iterator[Game | Round]:
    game, steps = record.replay(), record.steps()
    rounds = [*game.history, *filter(None, [game.current_round])]
    for played in rounds[: len(record.rounds)]:
        for _ in played.actions:
            yield next(steps)[0]
        yield played
