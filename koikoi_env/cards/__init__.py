"""The 48 cards: what is printed on them, and what people call them."""

from koikoi_env.cards.catalogue import CARDS, Card, Kind, Names

__all__ = ["CARDS", "Card", "Kind", "Names"]
