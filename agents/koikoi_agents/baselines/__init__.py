"""Agents that need no training, compiled, and given nothing but views."""
