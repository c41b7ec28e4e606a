"""The names under which Gymnasium and PettingZoo make the environments."""

from functools import partial

import gymnasium
import pettingzoo

ENV_ID = "KoiKoi-v0"
TEXT_ENV_ID = "KoiKoiText-v0"


def register_envs() -> None:
    # The checks are built in, and a wrapper would hide `action_masks`.
    register = partial(gymnasium.register, order_enforce=False, disable_env_checker=True)
    if ENV_ID not in gymnasium.registry:
        vector = "koikoi_env.envs.vector:KoiKoiVectorEnv"
        register(ENV_ID, "koikoi_env.envs.single:KoiKoiEnv", vector_entry_point=vector)
    if TEXT_ENV_ID not in gymnasium.registry:
        register(TEXT_ENV_ID, "koikoi_env.envs.text:KoiKoiTextEnv")
    if ENV_ID not in pettingzoo.aec_registry:
        pettingzoo.register("aec", ENV_ID, entry_point="koikoi_env:env")
