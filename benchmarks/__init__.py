"""Speed, scaling and start-up, beside other card-game environments: `python -m benchmarks`."""
