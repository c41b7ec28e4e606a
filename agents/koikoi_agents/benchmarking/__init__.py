"""Frozen suites that give any agent a comparable score. docs/benchmark.md has the methods."""
