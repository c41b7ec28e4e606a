"""What a seat is paid for a stretch of a match."""

from typing import Any

from koikoi_env.core.jit import kernel


def earned(for_wins: bool, score: Any, earlier_score: Any, over: Any) -> Any:
    """The points gained, or `for_wins` 1, 0 or -1 once the match is over. Arrays will do too."""
    if for_wins:
        return over * (1 * (score > 0) - 1 * (score < 0))
    return score - earlier_score


earned_in_kernel = kernel(earned)
