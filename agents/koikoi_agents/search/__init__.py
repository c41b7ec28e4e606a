"""One look-ahead over any agent, for playing, advising and exploiting.

Read `look_ahead` first. It samples worlds (determinizations) from the `posterior`, tries moves in
`playouts` that a `critic` scores, and picks one by a `race`. A `seat_model` plays each seat.
"""

from koikoi_agents.search.agent import SearchAgent

__all__ = ["SearchAgent"]
