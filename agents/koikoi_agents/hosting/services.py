"""Agents whose moves come from a server: what they use, and that its faults are not theirs."""

from collections import Counter
from collections.abc import Iterable, Mapping

from koikoi_env import KoiKoiError

_COUNTS = "replies", "prompt_tokens", "completion_tokens", "unreadable", "cut_off"


class OutageError(KoiKoiError):
    """Something that an agent depends on has failed. Play stops, and nothing is scored for it."""


class Usage(Counter[str]):
    """A server's replies: their number, their tokens, and those that gave no legal move."""

    def to_dict(self) -> dict[str, float]:
        shares = {f"{key}_share": self[key] / self["replies"] for key in ("unreadable", "cut_off")}
        return {key: self[key] for key in _COUNTS} | shares

    def sentence(self, name: str) -> str:
        return name + (
            " used {prompt_tokens:,} prompt and {completion_tokens:,} completion tokens for "
            "{replies:,} replies: {unreadable_share:.1%} unreadable, {cut_off_share:.1%} cut off."
        ).format_map(self.to_dict())


def joined_usage(parts: Iterable[Mapping[str, Usage]]) -> dict[str, Usage]:
    """The sums by name, of the agents that used anything."""
    sums: dict[str, Usage] = {}
    for name, used in (item for part in parts for item in part.items() if item[1]):
        sums.setdefault(name, Usage()).update(used)
    return sums
