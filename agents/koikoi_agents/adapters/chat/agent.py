"""`chat:` agents: a language model behind a server that speaks OpenAI's chat API."""

import dataclasses
import importlib.util
import json
import os
import re
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from koikoi_agents.adapters.chat.server import SHORTEST_SECRET, ChatServer, is_openai
from koikoi_agents.hosting.services import OutageError, Usage
from koikoi_agents.identity import named_files
from koikoi_agents.player import Answer, ReplyingPlayer
from koikoi_agents.spec_text import split
from koikoi_env import IllegalMoveError, KoiKoiError, View, ViewBatch, chat_messages
from koikoi_env.arrays import Ints
from koikoi_env.config.files import read_text, trying_to, user_path
from koikoi_env.config.settings import Settings, normal, number, setting
from koikoi_env.errors import shown

NAME = "chat"
TRANSCRIPT_VERSION = 1
_OPENAI_KEY = "OPENAI_API_KEY"
_PROMPT_LIMIT = 2**20
_ADDRESS = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?", re.IGNORECASE)
_DELIVERY = "concurrency", "retries", "time_limit", "transcript", "key_env"  # These change no move.


@dataclasses.dataclass(frozen=True)
class ChatOptions(Settings):
    model: str = setting("")
    url: str = setting("")
    key_env: str = setting("")  # the variable that holds the key
    # These three are sent only if they are given, since some models refuse each.
    temperature: str = setting("")
    max_tokens: int = setting(0)
    max_completion_tokens: int = setting(0)
    extra_body: str = setting("{}")  # further fields of a request, as JSON
    prompt: str = setting("")  # a file of instructions, which follow the rules
    transcript: str = setting("")
    concurrency: int = setting(8, low=1, high=256)
    retries: int = setting(5, high=100)
    time_limit: float = setting(600.0, low=0.01, high=10**6)  # for each try

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.model and self.url):
            raise KoiKoiError("name a model and its server, as in chat:model=NAME,url=URL")
        # The next three messages leave the value out, as it may be the key.
        if not (address := _ADDRESS.fullmatch(self.url)):
            raise KoiKoiError(
                "url must be as in http://localhost:8000/v1, with no password and no query"
            )
        keys = self.key, os.environ.get(_OPENAI_KEY, "")
        if any(len(key) >= SHORTEST_SECRET and key in (address[1] or "") for key in keys):
            raise KoiKoiError("url holds the key, and results would show it")
        if self.key_env and not os.environ.get(self.key_env):
            raise KoiKoiError("key_env must name an environment variable that is set")
        if not re.fullmatch("[!-~]*", self.key):
            raise KoiKoiError(f"{self.key_env or _OPENAI_KEY} holds a character that no key has")
        self.for_requests()
        if self.transcript and not self.transcript.lower().endswith(".jsonl"):
            raise KoiKoiError(f"transcript must end in .jsonl, unlike {shown(self.transcript)}")

    @property
    def key(self) -> str:
        """OpenAI's key goes unasked to OpenAI alone."""
        variable = self.key_env or (_OPENAI_KEY if is_openai(self.url) else "")
        return os.environ.get(variable, "").strip()

    def for_requests(self) -> dict[str, Any]:
        keys = "model", "max_tokens", "max_completion_tokens"
        given: dict[str, Any] = {key: value for key in keys if (value := vars(self)[key])}
        if self.temperature:
            given["temperature"] = number("temperature", self.temperature)
        extra = None
        with suppress(ValueError, RecursionError):
            extra = json.loads(self.extra_body)
        if not isinstance(extra, dict):
            raise KoiKoiError("""write extra_body as JSON, as in extra_body='{"top_p": 0.9}'""")
        for key in extra.keys() & {*given, "messages", "stream"}:
            raise KoiKoiError(f"extra_body cannot set {key}, which the agent sets itself")
        return given | extra


def without_delivery(spec: str) -> str:
    """A spec less the options that say only how requests travel, which a resumed run may change."""
    if normal(re.split("[:：,]", spec)[0]) != NAME:
        return spec
    target, options = split(spec)
    kept = []
    for key, text, is_quoted in options:
        quote = ("'" if '"' in text else '"') * is_quoted
        if normal(key) not in _DELIVERY:
            kept.append(f"{key}={quote}{text}{quote}")
    return f"{target}:{','.join(kept)}" if normal(target) == NAME else spec


class ChatAgent(ReplyingPlayer):
    """Asks about each view afresh, so the model remembers nothing between moves."""

    usage: Usage

    def __init__(self, options: ChatOptions) -> None:
        super().__init__(name=f"{NAME}:model={options.model}")
        self.concurrency, self.usage = options.concurrency, Usage()
        if importlib.util.find_spec("openai") is None:
            raise KoiKoiError("chat: needs the openai package: pip install 'koikoi[chat]'")
        self._files = named_files(filter(None, [options.prompt]))
        self._options, self._instructions = options, ""
        self._server: ChatServer | None = None
        self._lock = threading.Lock()
        if options.prompt:
            self._instructions = read_text(user_path(options.prompt), _PROMPT_LIMIT)
        self._transcript = user_path(options.transcript).absolute() if options.transcript else None
        self._add_to_transcript("")  # A path that cannot be written shows before any request.

    def __reduce__(self) -> tuple[Any, ...]:
        return ChatAgent, (self._options,)

    def answers(self, views: ViewBatch, streams: Ints, singly: bool = False) -> Iterator[Answer]:
        options = self._options
        server = self._server = self._server or ChatServer(
            options.url, options.key, options.for_requests(), options.retries, options.time_limit
        )
        futures: list[Future[int | IllegalMoveError]] = [Future() for _ in range(len(views))]
        waiting = list(zip(views, futures, strict=True))
        shared = iter(waiting)

        def work() -> None:
            for view, future in shared:
                try:
                    future.set_result(self._answer(server, view))
                except Exception as error:
                    waiting.clear()
                    future.set_exception(error)

        # Daemons, unlike an executor's threads, let Ctrl-C end the program before a slow reply.
        for _ in range(min(self.concurrency, len(views))):
            threading.Thread(target=work, daemon=True).start()
        try:
            answers = [future.result() for future in futures]
        finally:
            waiting.clear()
        if self.usage["uncounted"]:  # The arena hears warnings from this thread only.
            warnings.warn("the server does not count tokens, so some are missing", stacklevel=1)
        if not server.takes_system_role:
            warnings.warn("the server refuses the system role, so it got one message", stacklevel=1)
        yield from answers

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()

    def _answer(self, server: ChatServer, view: View) -> int | IllegalMoveError:
        if len(legal := view.legal_actions()) == 1:
            return legal[0]
        messages, reply = server.ask(chat_messages(view, self._instructions))
        used = Usage(replies=1, uncounted=int(not reply.tokens), **reply.tokens)
        answer: int | IllegalMoveError
        if reply.is_cut_off:  # It is not read, since "1" may be the start of "11".
            answer = IllegalMoveError(f"{shown(reply.text)} was cut off at the token limit")
            used["cut_off"] = 1
        else:
            try:
                answer = view.parse_action(reply.text)
            except IllegalMoveError as error:
                answer, used["unreadable"] = error, 1
        line = {
            "version": TRANSCRIPT_VERSION,
            "messages": messages,
            "reply": reply.text,
            "action": answer if isinstance(answer, int) else None,
            "response": reply.response,
        }
        with self._lock:
            self.usage.update(used)
            self._add_to_transcript(json.dumps(line) + "\n")
        return answer

    def _add_to_transcript(self, text: str) -> None:
        if path := self._transcript:
            with trying_to(f"write {path}", OutageError), path.open("ab") as file:
                file.write(text.encode())
