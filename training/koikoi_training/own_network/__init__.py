"""A user's own torch module: its code, training it, and playing it."""
