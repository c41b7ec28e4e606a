"""A run's folder, its writer, and the loop around a trainer. Nothing here knows an algorithm."""
