"""The network that a run starts from: random, loaded, or taught by recorded games."""

import logging

import numpy as np
import torch

import koikoi_agents
from koikoi_agents.network.agent import NetworkAgent
from koikoi_env import KoiKoiError
from koikoi_env.records import read_decisions
from koikoi_training.config import Config
from koikoi_training.learner.network import Network

_SHUFFLE_WINDOW = 65_536  # decisions; records stream through, so there may be any number
_IMITATION_BATCH = 256
_IMITATION_RATE = 1e-3


def starting_network(config: Config, device: torch.device) -> Network:
    torch.manual_seed(config.seed)
    network = (_loaded(config) if config.init else Network(config.width)).to(device)
    if config.imitate:
        _imitate(network, config)
    return network


def _loaded(config: Config) -> Network:
    agent = koikoi_agents.load(config.init)
    if not isinstance(agent, NetworkAgent):
        raise KoiKoiError(
            f"init must be champion, a run folder or a weights file, not {config.init}"
        )
    return Network.from_arrays(agent.weights(config.rules).arrays)


def _imitate(network: Network, config: Config) -> None:
    """Fit the policy to the recorded actions, and the critic to the recorded returns."""
    optimizer = torch.optim.Adam(network.parameters(), _IMITATION_RATE)
    rng = np.random.default_rng(config.seed)
    for epoch in range(1, config.imitation_epochs + 1):
        agreed = seen = 0
        windows = read_decisions(config.imitate, _SHUFFLE_WINDOW, config.objective)
        for observations, _, actions, returns in windows:
            batches = -(-len(actions) // _IMITATION_BATCH)
            for rows in np.array_split(rng.permutation(len(actions)), batches):
                logits, context = network(observations[rows])
                taken = network.tensor(actions[rows])
                error = network.value(context) - network.tensor(returns[rows]) / config.reward_scale
                loss = torch.nn.functional.cross_entropy(logits, taken)
                optimizer.zero_grad()
                torch.autograd.backward(loss + config.value_weight * error.square().mean())
                optimizer.step()
                agreed += int((logits.argmax(1) == taken).sum())
                seen += len(rows)
        if not seen:
            raise KoiKoiError(f"no finished game to imitate in {', '.join(config.imitate)}")
        logging.getLogger("koikoi").info(
            "Imitation, epoch %d: agrees with %.1f%% of %d moves", epoch, 100 * agreed / seen, seen
        )
