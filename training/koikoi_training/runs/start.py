"""The network that a run starts from: random, loaded, or taught by recorded games."""

import logging
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import numpy as np
import torch

import koikoi_agents
from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.network.agent import NetworkAgent
from koikoi_agents.network.features import Described, opponent_hands
from koikoi_agents.network.weights import Weights
from koikoi_agents.spec_text import split
from koikoi_env import BatchEnv, KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.records import Decisions, read_decisions
from koikoi_env.records.reader import read_sources
from koikoi_training.config import Config
from koikoi_training.learner.learner import Learner, Positions
from koikoi_training.learner.network import Network
from koikoi_training.own_network.code import Code
from koikoi_training.own_network.learner import OwnNetwork
from koikoi_training.own_network.stored import RUN_MODULE, StoredModule

_SHUFFLE_WINDOW = 65_536  # decisions; records stream through, so there may be any number
_IMITATION_BATCH = 256
_IMITATION_RATE = 1e-3


def starting_network(config: Config, code: Code | None, device: torch.device) -> Learner:
    torch.manual_seed(config.seed)
    network = (_card_scoring(config) if code is None else _own(config, code)).to(device)
    if config.imitate:
        _imitate(network, config)
    return network


def _own(config: Config, code: Code) -> Learner:
    network = OwnNetwork(code, config)
    if config.init:
        folder = user_path(split(config.init)[0])  # It may come with `allow_code=true`.
        if not (folder / RUN_MODULE).is_file():
            raise KoiKoiError(
                f"with a network of your own, init must be a run of it, not {config.init}"
            )
        network.load_tensors(StoredModule.load(folder).tensors)
    return network


def _card_scoring(config: Config) -> Learner:
    weights = _loaded(config) if config.init else None
    if weights is None:
        network = Network(config.width, config.rules)
    else:
        network = Network.from_arrays(weights.arrays, config.rules)
    starts_without_hands = config.imitate or not config.critic_sees_hands
    if starts_without_hands or (weights is not None and weights.critic_sees_hands is False):
        _stop_expecting_hands(network, config, weights is not None and weights.critic_sees_hands)
    return network


def _loaded(config: Config) -> Weights:
    if (user_path(config.init) / RUN_MODULE).is_file():
        raise KoiKoiError(f"{config.init} trained a network of its own: name that as network too")
    agent = koikoi_agents.load(config.init)
    if not isinstance(agent, NetworkAgent):
        close_agent(agent)
        raise KoiKoiError(
            f"init must be champion, a run folder or a weights file, not {config.init}"
        )
    return agent.weights(config.rules)


@torch.no_grad()
def _stop_expecting_hands(network: Network, config: Config, expects_them: bool | None) -> None:
    """Take out the critic's input of the other hand, leaving what an average hand would add."""
    weight, bias = (network.weights[f"critic_secret_{part}"] for part in ("weight", "bias"))
    if expects_them:
        env, secrets = BatchEnv(256, config.rules, config.seed, threads=1), []
        step = env.reset()
        for _ in range(4 * config.rules.hand_size):
            hands = opponent_hands(env.games.states)
            secrets.append(Described(step.observation, network.rules).secrets(hands))
            step = env.step(network(step.observation)[0].argmax(1).numpy())
        average = torch.from_numpy(np.concatenate(secrets).mean(0))
        network.weights["critic_context_bias"].add_(weight @ average + bias)
    weight.zero_()
    bias.zero_()


def _windows(network: Learner, config: Config) -> Iterator[Decisions]:
    """The recorded decisions. Meanwhile our network reads the table that each was made under."""
    for rules, records in groupby(read_sources(config.imitate, None), attrgetter("rules")):
        if isinstance(network, Network):
            network.rules = rules
        yield from read_decisions(records, _SHUFFLE_WINDOW, config.objective)
    if isinstance(network, Network):
        network.rules = config.rules


def _imitate(network: Learner, config: Config) -> None:
    """Fit the policy to the recorded actions, and the critic to the recorded returns."""
    network.train()
    optimizer = torch.optim.Adam(network.parameters(), _IMITATION_RATE)
    rng = np.random.default_rng(config.seed)
    for epoch in range(1, config.imitation_epochs + 1):
        agreed = seen = 0
        for observations, masks, actions, returns in _windows(network, config):
            batches = -(-len(actions) // _IMITATION_BATCH)
            for rows in np.array_split(rng.permutation(len(actions)), batches):
                logits, values = network.evaluate(Positions(observations[rows], masks[rows]))
                taken = network.tensor(actions[rows])
                error = values - network.tensor(returns[rows]) / config.reward_scale
                loss = torch.nn.functional.cross_entropy(logits, taken)
                optimizer.zero_grad()
                network.backward_from(loss + config.value_weight * error.square().mean())
                optimizer.step()
                agreed += int((logits.argmax(1) == taken).sum())
                seen += len(rows)
        if not seen:
            raise KoiKoiError(f"no finished game to imitate in {', '.join(config.imitate)}")
        logging.getLogger("koikoi").info(
            "Imitation, epoch %d: agrees with %.1f%% of %d moves", epoch, 100 * agreed / seen, seen
        )
