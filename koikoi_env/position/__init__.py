"""Positions typed by hand, as views for an agent to judge. docs/review.md gives the format."""

from koikoi_env.position.reading import read_position, view_from_table

__all__ = ["read_position", "view_from_table"]
