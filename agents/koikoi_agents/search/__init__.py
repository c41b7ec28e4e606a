"""One look-ahead over any agent, for playing, advising and exploiting.

Read `look_ahead` first. It draws worlds from the `posterior`, tries moves in `playouts` that a
`critic` judges, and lets them `race`. Its parameter is the `seat_model` of each seat.
"""

from koikoi_agents.search.agent import SearchAgent

__all__ = ["SearchAgent"]
