"""An agent's optional `close()`, which frees what it holds, such as a process."""


def close_agent(agent: object) -> None:
    if callable(close := getattr(agent, "close", None)):
        close()
