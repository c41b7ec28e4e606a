"""From a config to a trainer in its folder: `train`, and sets of seeds."""
