"""`Renderer`: the table as text or a picture, from one seat unless all cards are asked for."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from koikoi_env.arrays import Ints
from koikoi_env.config.settings import choice, switch
from koikoi_env.display.text import describe_round, render_text
from koikoi_env.game.game import Round
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import view_of

RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}
Frame = str | NDArray[np.uint8] | None


class Renderer:
    def __init__(self, rules: Rules, mode: str | None, show_all: bool) -> None:
        self.set_mode(mode)
        self._rules = rules
        self._show_all = switch("render_all", show_all)

    def set_mode(self, mode: str | None) -> None:
        self.mode = None if mode is None else choice("render_mode", mode, RENDER_MODES)

    def render(self, state: Ints, seat: int, just_ended: Sequence[Round] = ()) -> Frame:
        """Text also tells how the rounds in `just_ended` went, as the table has been cleared."""
        if self.mode is None:
            gymnasium.logger.warn("render() does nothing unless render_mode is set")
            return None
        view = view_of(state, self._rules, seat)
        other_hand = view_of(state, self._rules, 1 - seat).hand if self._show_all else None
        if self.mode == "rgb_array":
            from koikoi_env.pictures.table import draw_table  # Pillow is slow to import.

            return np.array(draw_table(view, other_hand))
        text = "\n\n".join([*map(describe_round, just_ended), render_text(view, other_hand)])
        if self.mode == "ansi":
            return text
        print(text, end="\n\n")
        return None


class Rendered:
    """Gives an environment a `render_mode` that is checked, and that can be set at any time."""

    _renderer: Renderer

    @property
    def render_mode(self) -> str | None:
        return self._renderer.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._renderer.set_mode(mode)
