"""Pictures of the cards and the table, all drawn by this package."""

from koikoi_env.pictures.faces import card_back, card_face, deck_sheet
from koikoi_env.pictures.gif import save_gif
from koikoi_env.pictures.table import draw_table

__all__ = ["card_back", "card_face", "deck_sheet", "draw_table", "save_gif"]
