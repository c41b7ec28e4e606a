"""The network that a run starts from: random, loaded, or taught by recorded games."""

import numpy as np
import torch
from torch import Tensor

from koikoi_agents.network.model import heads_of, reads_yaku
from koikoi_agents.network.weights import Weights
from koikoi_agents.run_sets import RUN_MODULE
from koikoi_env import BatchEnv, KoiKoiError, Rules
from koikoi_env.config.files import user_path
from koikoi_env.inputs.features import opponent_hands
from koikoi_training.imitation.lessons import Lessons
from koikoi_training.learner.card_scoring import trained_weights
from koikoi_training.learner.learner import Aim, Learner
from koikoi_training.learner.network import Network
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.own_network.code import Code
from koikoi_training.own_network.learner import OwnNetwork
from koikoi_training.own_network.module import Blueprint
from koikoi_training.own_network.stored import StoredModule
from koikoi_training.reading.settings import ReadingConfig


def starting_network(config: LearnerConfig, code: Code | None, device: torch.device) -> Learner:
    torch.manual_seed(config.seed)
    network = _own(code, config) if code else _card_scoring(config)
    network.to(device)
    if config.imitates_first:
        lessons = Lessons(network, config.imitate, config.aim, config.value_weight)
        lessons.teach(config.imitation_epochs, np.random.default_rng(config.seed))
    return network


def network_of(tensors: dict[str, Tensor], code: Code | None, config: LearnerConfig) -> Learner:
    """The network whose `tensors()` these are."""
    network: Learner
    if code:
        network = _new_own(code, config)
    else:
        rules = config.rules if reads_yaku(tensors) else None
        network = Network(len(tensors["trunk_1_bias"]), rules, heads=heads_of(tensors))
    network.load_tensors(tensors)
    return network


def _new_own(code: Code, config: LearnerConfig) -> Learner:
    blueprint = Blueprint(code, config.width, config.rules, config.observation)
    return OwnNetwork(blueprint, config.reward_scale)


def _own(code: Code, config: LearnerConfig) -> Learner:
    network = _new_own(code, config)
    if config.init:
        network.load_tensors(StoredModule.of_init(config.init).tensors)
    return network


def _card_scoring(config: LearnerConfig) -> Learner:
    if isinstance(config, ReadingConfig):
        return _with_reading_heads(config)
    weights = _loaded(config.init, config.rules) if config.init else None
    if weights is None:
        network = Network(config.width, config.rules)
    else:
        network = Network.from_arrays(weights.arrays, config.rules, config.widen_to)
    starts_without_hands = config.imitate or not config.critic_sees_hands
    if starts_without_hands or (weights is not None and weights.critic_sees_hands is False):
        expects_them = weights is not None and weights.critic_sees_hands
        _stop_expecting_hands(network, config.rules, config.seed, bool(expects_them))
    return network


def _with_reading_heads(config: ReadingConfig) -> Learner:
    if not config.init:
        raise KoiKoiError("name the network that is to learn reading, as in --init champion-v3")
    weights = _loaded(config.init, config.rules)
    trained = Aim(weights.rules, weights.objective, weights.reward_scale, True)
    if not (weights.critic_sees_hands and reads_yaku(weights.arrays)):
        raise KoiKoiError(f"init: {config.init} needs a run of selfplay first, for its critic")
    if trained != config.aim:
        raise KoiKoiError(
            f"{config.init} was trained for rules={trained.rules.name}, "
            f"objective={trained.objective} and reward_scale={trained.reward_scale:g}: set the same"
        )
    arrays = weights.arrays
    if config.heads_from:
        source = trained_weights(config.heads_from, config.rules, "heads_from").arrays
        is_as_wide = len(source["trunk_1_bias"]) == len(arrays["trunk_1_bias"])
        if "reader" not in heads_of(source) or not is_as_wide:
            raise KoiKoiError(f"heads_from: {config.heads_from} needs a reader, and init's width")
        arrays = arrays | {n: source[n] for n in source if n.startswith(("reader", "advantage"))}
    heads = ("reader", "advantage") if config.rollouts else ("reader",)
    return Network.from_arrays(arrays, config.rules, heads=heads)


def _loaded(init: str, rules: Rules) -> Weights:
    if (user_path(init) / RUN_MODULE).is_file():
        raise KoiKoiError(f"{init} trained a network of its own: name that as network too")
    return trained_weights(init, rules, "init")


@torch.no_grad()
def _stop_expecting_hands(network: Network, rules: Rules, seed: int, expects_them: bool) -> None:
    """Take out the critic's input of the other hand, leaving what an average hand would add."""
    weight, bias = (network.weights[f"critic_secret_{part}"] for part in ("weight", "bias"))
    if expects_them:
        env, secrets = BatchEnv(256, rules, seed, threads=1), []
        step = env.reset()
        for _ in range(4 * rules.hand_size):
            hands = opponent_hands(env.games.states)
            secrets.append(network.inputs(env.views()).secrets(hands))
            step = env.step(network.by_action(step.observation)[0].argmax(1).numpy())
        average = torch.from_numpy(np.concatenate(secrets).mean(0))
        network.weights["critic_context_bias"].add_(weight @ average + bias)
    weight.zero_()
    bias.zero_()
