"""The game in words, for people and language models."""
