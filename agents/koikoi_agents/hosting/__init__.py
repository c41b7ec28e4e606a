"""Hosting agents that others wrote: naming their faults, and freeing what they hold."""
