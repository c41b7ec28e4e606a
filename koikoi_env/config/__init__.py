"""Files, settings and seeds as people give them. Nothing here knows the game."""
