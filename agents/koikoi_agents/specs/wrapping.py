"""The options that every spec takes, each of which wraps the agent: `sample`, `search`, `stop`."""

from collections.abc import Mapping
from typing import Any

from koikoi_agents.hosting.services import ServedAgent
from koikoi_agents.policy import WithSampling
from koikoi_agents.specs.stopping import ServedWithStopPolicy, WithStopPolicy
from koikoi_env import Agent
from koikoi_env.config.settings import switch, whole_number


def wrapped(agent: Any, options: Mapping[str, str], seed: int, name: str | None = None) -> Agent:
    """Search looks ahead over the agent as it plays, and a stop rule overrules them both."""
    if "sample" in options or not callable(getattr(agent, "act", None)):
        agent = WithSampling(agent, switch("sample", options.get("sample", True)), seed, name)
    if worlds := whole_number("search", options.get("search", 0)):
        from koikoi_agents.search import SearchAgent  # Only search needs its kernels.

        agent = SearchAgent(agent, worlds, seed, name)
    if "stop" in options:
        stopping = ServedWithStopPolicy if isinstance(agent, ServedAgent) else WithStopPolicy
        agent = stopping(agent, options["stop"], name)
    whole: Agent = agent
    return whole
