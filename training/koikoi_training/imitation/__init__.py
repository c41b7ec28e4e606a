"""Learning from recorded games, as a run of its own or before another trainer starts."""
