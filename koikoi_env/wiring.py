"""Gives `Game`, `View` and `Rules` the shortcuts that `game.shortcuts` declares."""

from collections.abc import Sequence
from functools import partial

from koikoi_env.config.files import PathLike
from koikoi_env.display.rules import rules_text, rules_toml
from koikoi_env.display.text import render_text
from koikoi_env.game import shortcuts
from koikoi_env.game.game import Game, sampled_game
from koikoi_env.game.view import View
from koikoi_env.records import Record, RecordWriter


def connect_shortcuts() -> None:
    shortcuts.sample = sampled_game
    shortcuts.record = Record.of
    shortcuts.save = _save
    shortcuts.picture = _picture
    shortcuts.view_text = partial(render_text, all_turns=True)
    shortcuts.rules_text = rules_text
    shortcuts.rules_toml = rules_toml


def _save(
    game: Game, path: PathLike, players: Sequence[str], overwrite: bool, append: bool
) -> None:
    record = Record.of(game, players)
    with RecordWriter(path, overwrite, append=append) as writer:
        writer.write(record)


def _picture(view: View) -> bytes:
    from koikoi_env.pictures.table import draw_table, png  # Pillow is slow to import.

    return png(draw_table(view))
