"""Intervals, ratings and styles of play."""
