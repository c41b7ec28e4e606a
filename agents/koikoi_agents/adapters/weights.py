"""The weights of our own network as agents, in a file or in a run's folder."""

from koikoi_agents.kind import Factory, Kind, Spec, file_named, saved_path, sharing
from koikoi_agents.run_sets import RUN_WEIGHTS


def _load(spec: Spec) -> Factory:
    from koikoi_agents.network.agent import TrainedAgent  # Only weights need the network.
    from koikoi_agents.network.weights import Weights

    path = saved_path(spec.target)
    return sharing(TrainedAgent(Weights.load(path), str(path)))


KIND = Kind(file_named(".safetensors", in_run=RUN_WEIGHTS), _load)
