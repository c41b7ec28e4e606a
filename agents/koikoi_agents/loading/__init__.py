"""Turning specs, files and objects into agents."""
