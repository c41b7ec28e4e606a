"""The Gymnasium environment for language models: text in, and text out."""

import string
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory

from koikoi_env.core.state import MAX_HAND, STOP
from koikoi_env.display.prompts import question
from koikoi_env.display.text import describe_round
from koikoi_env.envs.episode import Episode, just_ended
from koikoi_env.envs.single import KoiKoiEnv
from koikoi_env.errors import IllegalMoveError, KoiKoiError
from koikoi_env.game.rules import RulesLike

_LONGEST_TEXT = 2**16  # beside the rules
_FOR_ARRAYS = "observation", "mask_in_info"


class PromptSpace(spaces.Text):
    """A `Text` that comes through `AsyncVectorEnv`'s shared memory."""


@read_from_shared_memory.register(PromptSpace)
class _SharedPrompts(Sequence[str]):
    """Gymnasium reads that memory once, before any reset, and takes the result for a live view."""

    def __init__(self, space: PromptSpace, memory: Any, n: int = 1) -> None:
        self._read = partial(read_from_shared_memory.dispatch(spaces.Text), space, memory, n)
        self._count = n

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]

    def __deepcopy__(self, _: object) -> Any:
        return self._read()


class KoiKoiTextEnv(KoiKoiEnv):
    """`KoiKoiEnv`, observed as a prompt and played by a reply, which `view.parse_action` reads.

    The first observation of an episode starts with the rules. `info` has eight `legal_actions`,
    with repeats, and after an answer that forfeits the match, `illegal` says what was wrong.
    """

    def __init__(self, rules: RulesLike = "standard", *args: Any, **options: Any) -> None:
        for key in filter(options.__contains__, _FOR_ARRAYS):
            raise KoiKoiError(f"the text environment has no option {key}")
        super().__init__(rules, *args, **options)
        self._rules_text = self.rules.to_text()
        # A user's rules and yaku may have names in any script.
        letters = "".join(sorted({*string.printable, *self._rules_text, *self.rules.name}))
        longest = _LONGEST_TEXT + len(self._rules_text)
        self.observation_space = PromptSpace(longest, charset=letters)
        self.action_space = spaces.Text(_LONGEST_TEXT, min_length=0, charset=letters)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        text, info = super().reset(seed=seed, options=options)
        return f"{self._rules_text}\n\n{text}", info

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        episode = self._started()
        if episode.done or episode.game.over:
            return super().step(STOP)
        try:
            move = episode.game.view(self.seat).parse_action(action)
        except IllegalMoveError as error:
            if not episode.terms.forfeits:
                raise
            episode.forfeit = self.seat
            reward = -episode.settle() if self.seat else episode.settle()
            text, info = self._show(episode)
            return text, float(reward), True, False, info | {"illegal": str(error)}
        return super().step(move)

    def _show(self, episode: Episode) -> tuple[str, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        if episode.forfeit is not None:
            return "That is no legal action, so you forfeit the match.", _info([])
        game, view = episode.game, episode.game.view(self._seat)
        parts, legal = list(map(describe_round, just_ended(game, self._seat))), view.legal_actions()
        parts.append(view.to_text() if game.over else question(view))
        if game.over and not episode.done:  # It ended before this seat's first move.
            parts.append(f"Any reply collects the result. Legal actions:\n  {STOP}  stop")
            legal = [STOP]
        return "\n\n".join(parts), _info(legal)


def _info(legal: list[int]) -> dict[str, Any]:
    """Recorders need one length. Filling with repeats leaves every entry a legal action."""
    return {"legal_actions": np.sort(np.resize(legal or [-1], MAX_HAND))}
