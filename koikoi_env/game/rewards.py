"""What a match can be played for."""

from koikoi_env.core.rewards import earned as earned

REWARDS = ("points", "win")
