"""The names under which Gymnasium and PettingZoo make the environments."""

import gymnasium
import pettingzoo

ENV_ID = "KoiKoi-v0"
TEXT_ENV_ID = "KoiKoiText-v0"


def register_envs() -> None:
    if ENV_ID not in gymnasium.registry:
        gymnasium.register(
            ENV_ID,
            entry_point="koikoi_env.envs.single:KoiKoiEnv",
            vector_entry_point="koikoi_env.envs.vector:KoiKoiVectorEnv",
            # The checks are built in, and a wrapper would hide `action_masks`.
            order_enforce=False,
            disable_env_checker=True,
        )
    if TEXT_ENV_ID not in gymnasium.registry:
        gymnasium.register(
            TEXT_ENV_ID,
            entry_point="koikoi_env.envs.text:KoiKoiTextEnv",
            order_enforce=False,
            disable_env_checker=True,
        )
    if ENV_ID not in pettingzoo.aec_registry:
        pettingzoo.register("aec", ENV_ID, entry_point="koikoi_env:env")
