"""Serve KoiKoiText-v0 through OpenEnv, and play a round with its client. Needs `openenv`.

python examples/openenv_server.py                   # a server and a client, on loopback
uvicorn --app-dir examples openenv_server:app       # the server alone, for a trainer
"""

import socket
import threading

import gymnasium
import uvicorn
from openenv.core import GenericEnvClient
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

import koikoi_env  # noqa: F401 (it registers the environment)


class Reply(Action):
    text: str


class Prompt(Observation):
    text: str
    legal_actions: list[int]
    illegal: str | None = None


def prompt(text, legal_actions, **more):
    return Prompt(text=text, legal_actions=sorted(set(legal_actions.tolist()) - {-1}), **more)


class KoiKoi(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self):
        super().__init__()
        self._env = gymnasium.make("KoiKoiText-v0", opponent="heuristic", reward="win")
        self._state = State()

    def reset(self, seed=None, episode_id=None, **_):
        text, info = self._env.reset(seed=seed)
        self._state = State(episode_id=episode_id)
        return prompt(text, **info)

    def step(self, action, timeout_s=None, **_):
        text, reward, done, _, info = self._env.step(action.text)
        self._state.step_count += 1
        return prompt(text, reward=reward, done=done, **info)

    @property
    def state(self):
        """Clients can read this, so it holds no cards."""
        return self._state


app = create_fastapi_app(KoiKoi, Reply, Prompt, max_concurrent_envs=64)


def play_a_round(url):
    with GenericEnvClient(base_url=url).sync() as env:
        result = env.reset(seed=0)
        while not result.done:
            # Ask your model about result.observation["text"] here.
            reply = f"<answer>{result.observation['legal_actions'][0]}</answer>"
            result = env.step({"text": reply})
    print(f"{result.observation['text']}\n\nReward: {result.reward}")


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    serving = threading.Thread(target=server.run, args=([listener],))
    serving.start()
    try:
        play_a_round(f"http://127.0.0.1:{listener.getsockname()[1]}")
    finally:
        server.should_exit = True
        serving.join()
