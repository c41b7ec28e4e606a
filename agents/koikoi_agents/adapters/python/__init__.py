"""Agents from a user's Python file or module."""

from koikoi_agents.adapters.python.user_code import is_python, load_python
from koikoi_agents.kind import Kind

KIND = Kind(is_python, load_python, options=None, runs_code=True)
