"""Agents from a user's Python file or module."""
