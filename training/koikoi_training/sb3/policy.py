"""The card-scoring network as a policy for sb3-contrib's `MaskablePPO`."""

from typing import Any

from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from koikoi_env import KoiKoiError, Rules
from koikoi_env.errors import shown
from koikoi_env.game.observations import MOVES, STANDARD
from koikoi_env.game.rules import stored_rules
from koikoi_training.learner.card_scoring import TYPICAL_POINTS
from koikoi_training.learner.network import Network


class CardScoringPolicy(MaskableActorCriticPolicy):
    """`CardScoringNetwork` for sb3-contrib: use it as `MaskablePPO(CardScoringPolicy, env)`.

    Observations must not be normalised. `policy_kwargs` may set the `width` of the hidden layers,
    and `reward_scale`, the size of a typical return. With the standard observation it may also set
    `rules`, a preset's name or `Rules.to_dict()`, for the inputs that describe their yaku; the list
    of moves has those already.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        *args: Any,
        width: int = 128,
        reward_scale: float = TYPICAL_POINTS,
        rules: str | dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if (shape := _inner(observation_space).shape) not in ((MOVES.size,), (STANDARD.size,)):
            raise KoiKoiError(
                "CardScoringPolicy reads Koi-Koi observations, the list of moves or the standard "
                f"one, not {observation_space}"
            )
        if "net_arch" in kwargs and kwargs["net_arch"] != []:
            raise KoiKoiError("CardScoringPolicy takes a width, not a net_arch")
        if not (rules is None or isinstance(rules, dict) or rules in Rules.presets()):
            # A saved model keeps this argument as it is, and must not depend on a file.
            raise KoiKoiError(
                "CardScoringPolicy takes rules as a preset's name or as Rules.load(...).to_dict(), "
                f"not {shown(rules)}"
            )
        if shape == (MOVES.size,):
            rules = rules or "standard"  # whichever, since the observation has read the table
        table = None if rules is None else Rules.load(rules).to_dict()
        self._settings = {"width": width, "reward_scale": reward_scale, "rules": table}
        kwargs |= {"features_extractor_class": _Observation, "net_arch": []}
        super().__init__(observation_space, *args, **kwargs)

    @property
    def network(self) -> Network:
        return self.mlp_extractor.network  # type: ignore[return-value]

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor = _Heads(**self._settings)  # type: ignore[assignment, arg-type]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._settings


def _inner(space: spaces.Space[Any]) -> spaces.Space[Any]:
    return space.get("observation", space) if isinstance(space, spaces.Dict) else space


class _Observation(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Space[Any]) -> None:
        super().__init__(observation_space, spaces.flatdim(_inner(observation_space)))

    def forward(self, observations: dict[str, Tensor] | Tensor) -> Tensor:
        return observations["observation"] if isinstance(observations, dict) else observations


class _Heads(nn.Module):
    """Takes the place of SB3's MLP, and gives finished logits and values."""

    def __init__(self, width: int, reward_scale: float, rules: dict[str, Any] | None) -> None:
        super().__init__()
        self.network = Network(width, None if rules is None else stored_rules(rules), reward_scale)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        if observations.shape[1] == MOVES.size:
            logits, values = self.network(observations)
        else:
            logits, values = self.network.by_action(observations.cpu().numpy())
        return logits, values[:, None]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[1]
