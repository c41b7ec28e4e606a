"""`chat:` agents: language models behind a server."""

from koikoi_agents.adapters.chat.agent import NAME, ChatAgent, ChatOptions
from koikoi_agents.kind import Factory, Kind
from koikoi_env.config.settings import normal

# It counts as a program, since it sends a key to an address of the spec's choice.
KIND = Kind(
    lambda target: normal(target) == NAME,
    lambda spec: Factory(lambda _: ChatAgent(spec.options)),
    ChatOptions,
    runs_code=True,
    is_certain=True,
)
