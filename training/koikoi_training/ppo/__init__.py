"""Self-play PPO on `BatchEnv`."""
