"""Specs: agents named by text."""

from koikoi_agents.baselines.greedy import GreedyAgent
from koikoi_env import Agent
from koikoi_env.agent import RandomAgent


def load(spec: str, seed: int = 0) -> Agent:
    return {"random": RandomAgent, "greedy": GreedyAgent}[spec](seed)
