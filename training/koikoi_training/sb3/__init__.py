"""Training with Stable-Baselines3: a native `VecEnv`, and a policy that scores cards."""
