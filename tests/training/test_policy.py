import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from koikoi_env import KoiKoiError, Rules
from koikoi_training import CardScoringPolicy, KoiKoiVecEnv


@pytest.mark.parametrize(
    ("make", "rules"),
    [
        (lambda: gymnasium.make("KoiKoi-v0"), None),
        (lambda: KoiKoiVecEnv(2), "standard"),
        (lambda: KoiKoiVecEnv(2, observation="moves"), None),
        (lambda: KoiKoiVecEnv(2, rules="small"), Rules.load("small").to_dict()),
    ],
)
def test_the_policy_works_in_a_users_own_code(tmp_path, make, rules):
    model = MaskablePPO(
        CardScoringPolicy,
        make(),
        n_steps=32,
        batch_size=32,
        n_epochs=1,
        policy_kwargs={"width": 24, "rules": rules},
    )
    model.learn(64).save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pt")
    kind = "moves" if model.action_space.n == 8 else "standard"
    observations = KoiKoiVecEnv(50, seed=0, observation=kind).reset()
    actions, _ = model.predict(observations, deterministic=True)
    assert observations["action_mask"][np.arange(50), actions].all()
    for loaded in (
        MaskablePPO.load(tmp_path / "model.zip"),
        CardScoringPolicy.load(tmp_path / "policy.pt"),
    ):
        assert loaded.predict(observations, deterministic=True)[0].tolist() == actions.tolist()


def test_the_policy_refuses_rules_that_a_saved_model_could_not_keep():
    with pytest.raises(KoiKoiError, match="to_dict"):
        MaskablePPO(CardScoringPolicy, KoiKoiVecEnv(2), policy_kwargs={"rules": "mine.toml"})


def test_the_policy_refuses_another_games_observations():
    with pytest.raises(KoiKoiError, match="Koi-Koi observations"):
        MaskablePPO(CardScoringPolicy, gymnasium.make("CartPole-v1"))
