"""A record as an animated GIF."""

import io

from PIL import Image

from koikoi_env.config.files import PathLike, atomic_write, check_writable, trying_to, user_path
from koikoi_env.config.settings import number, whole_number
from koikoi_env.display.scoring import lucky_cards
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.game import Game, Round
from koikoi_env.pictures.table import draw_showing
from koikoi_env.records import Record
from koikoi_env.records.playback import replayed_rounds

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
    if not overwrite:
        check_writable(path)
    durations = [
        round(1000 * seconds * hold)
        for played in record.rounds
        for hold in [1] * len(played.actions) + [_ROUND_END_HOLD]
    ]
    if len(durations) > FRAME_LIMIT:
        raise KoiKoiError(f"a GIF holds at most {FRAME_LIMIT} frames, not {len(durations):,}")

    frames = []
    for played, steps in replayed_rounds(record):
        frames += [_frame(game, seat, render_all) for game, _ in steps]
        frames.append(_frame(played, seat, render_all))
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    with trying_to(f"write {path}"):
        atomic_write(user_path(path), file.getvalue())


def _frame(moment: Game | Round, seat: int, render_all: bool) -> Image.Image:
    other = moment.view(1 - seat)
    image = draw_showing(moment.view(seat), other.hand if render_all else lucky_cards(other))
    return image.quantize(method=Image.Quantize.FASTOCTREE)
