"""The rule options. Each is declared here and nowhere else, with its type, range and meaning."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from koikoi_env.cards.yaku_rows import MAX_POINTS
from koikoi_env.config.settings import Settings, setting
from koikoi_env.core.options import KOIKOI_BONUSES, SAKE_CUPS
from koikoi_env.core.state import MAX_HAND

_BONUS_MEANINGS = (
    "the total times one more than both seats' calls",
    "the total times both seats' calls, if there were any",
    "the total, doubled if the opponent called",
    "the total plus one for each own call; after n > 3 own calls, the total times n - 2",
    "the total times one more than its own calls, doubled if the opponent called",
)
_CUP_MEANINGS = (
    "an animal",
    "an animal and chaff",
    "an animal, and the one card of the deck missing from its pile that adds most",
)


def _option(
    meaning: str,
    default: Any = dataclasses.MISSING,
    choices: Mapping[str, str] | None = None,
    **limits: int,
) -> Any:
    """A setting whose metadata also has its `meaning`, and the `meanings` of its choices."""
    field = setting(default, choices=tuple(choices or ()), **limits)
    metadata = {**field.metadata, "meaning": meaning, "meanings": choices or {}}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Options(Settings):
    """Stored rules lack the options that are newer than they are, so those have a default."""

    hand_size: int = _option("Cards dealt to each hand.", MAX_HAND, low=1, high=MAX_HAND)
    field_size: int = _option("Cards dealt face up to the field.", MAX_HAND, high=MAX_HAND)
    rounds: int = _option("Rounds in a match.", low=1, high=1000)
    starting_points: int = _option(
        "Above 0, the match also ends once a seat has lost this many points.", high=1_000_000
    )
    first_month: int = _option("The month of round 1. Each round takes the next.", low=1, high=12)
    deal_passes_after_draw: bool = _option("The other seat deals after a round that paid nobody.")
    deal_alternates: bool = _option("The seats deal in turn, whoever was paid.", False)
    redeal_four_in_hand: bool = _option("A hand with all four cards of a month is dealt again.")
    redeal_four_pairs_on_field: bool = _option("A field of four pairs is dealt again.", False)

    koikoi_bonus: str = _option(
        "What a seat that stops is paid.",
        choices=dict(zip(KOIKOI_BONUSES, _BONUS_MEANINGS, strict=True)),
    )
    call_limit: int = _option(
        "Above 0, the calls allowed in a round between both seats. The next rise then stops.",
        high=2 * (MAX_HAND - 1),
    )
    double_from: int = _option(
        "Above 0, a total of at least this doubles the payment.", high=MAX_POINTS
    )
    pay_held_yaku: bool = _option(
        "When the hands run out, the last caller who still has a yaku is paid as if it stopped.",
        False,
    )
    privilege_needs_no_yaku: bool = _option(
        "The dealer's privilege is paid only if neither seat has a yaku.", False
    )

    sake_cup: str = _option(
        "What the sake cup scores as.", choices=dict(zip(SAKE_CUPS, _CUP_MEANINGS, strict=True))
    )
    rain_man_in_three_brights: bool = _option("The rain man may be one of three brights.")
    rain_voids_viewing: bool = _option("The rain man spoils both viewings and the drinking party.")
    viewing_after_call: int = _option(
        "Above 0, the points of each viewing once its owner has called.", high=MAX_POINTS
    )
    animal_set_grows: bool = _option(
        "Boar, deer, butterfly gains 1 for each further animal, and replaces animals."
    )
    ribbon_sets_grow: bool = _option(
        "Red or blue ribbons gain 1 for each further ribbon, and replace ribbons."
    )


OPTIONS = {field.name: field for field in dataclasses.fields(Options)}
