"""Stable-Baselines3 models as agents."""

from koikoi_agents.adapters.sb3.saved import ModelOptions, load_zip
from koikoi_agents.kind import Kind, file_named

KIND = Kind(
    file_named(".zip"),
    load_zip,
    ModelOptions,
    runs_code=True,
    consent="allow_pickle",
    danger="pickles, which can run any code",
)
