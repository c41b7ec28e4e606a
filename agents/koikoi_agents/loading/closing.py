"""An agent's optional `close()`, which frees what it holds, such as a process."""

from koikoi_agents.policy import WithSampling


def close_agent(agent: object) -> None:
    if callable(close := getattr(agent, "close", None)):
        close()
    elif isinstance(agent, WithSampling):
        close_agent(agent.agent)
