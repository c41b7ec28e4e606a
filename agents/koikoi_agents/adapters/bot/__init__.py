"""`cmd:` agents: programs in any language."""

from koikoi_agents.adapters.bot.agent import BotOptions, load_bot
from koikoi_agents.adapters.bot.command import PREFIX
from koikoi_agents.kind import Kind

KIND = Kind(
    lambda target: bool(PREFIX.match(target)), load_bot, BotOptions, runs_code=True, is_certain=True
)
