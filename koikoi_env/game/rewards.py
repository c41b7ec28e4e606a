"""What a match can be played for."""

REWARDS = ("points", "win")
