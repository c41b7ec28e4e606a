"""Asking a server that speaks OpenAI's chat API, in any of its dialects.

Only a reply that the model itself ended, or that ran into a token limit, comes out of here. All
else is the server's fault: it is tried again, and is an `OutageError` if it lasts.
"""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from koikoi_agents.hosting.services import OutageError
from koikoi_env.errors import shown

Messages = list[dict[str, str]]

SHORTEST_SECRET = 6  # A shorter key is a placeholder, and hiding it would garble the replies.
_OPENAI = re.compile(r"https://(\w+\.)?api\.openai\.com(:443)?(/.*)?", re.IGNORECASE)
_PLAIN_HEADERS = (
    "host", "accept", "accept-encoding", "content-type", "content-length", "user-agent",
    "x-stainless-raw-response",  # The client reads this one back.
)  # fmt: skip
_NO_PROXY = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))

# Values of `finish_reason`. Some servers give none.
_FINISHED = "stop", "eos", "eos_token", "stop_sequence", "end_turn", "tool_calls", ""
_CUT_OFF = "length", "max_tokens", "model_length", "model_context_window_exceeded"
_NO_SYSTEM_ROLE = re.compile(
    r"system[ _](role|message|prompt|instruction)|role\b.{0,60}\bsystem\b|developer instruction"
    r"|roles must alternate",
    re.IGNORECASE,
)


class Reply(NamedTuple):
    text: str
    is_cut_off: bool
    tokens: dict[str, int]
    response: dict[str, Any]


class _ServerFaultError(Exception):
    """A failure under status 200, with the status that it should have had."""

    def __init__(self, what: str, code: object = None) -> None:
        super().__init__(what)
        self.status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 502


class _SystemRoleError(OutageError):
    """A request was refused for its system message."""


def is_openai(url: str) -> bool:
    return bool(_OPENAI.fullmatch(url))


class ChatServer:
    """`fields` are those of every request, beside its messages. Threads may share one."""

    def __init__(
        self, url: str, key: str, fields: dict[str, Any], retries: int, time_limit: float
    ) -> None:
        import openai  # It takes a second.

        self._url, self._key, self._fields = url, key, fields
        self.takes_system_role = True
        hooks: Any = {"request": [self._keep_plain_headers], "response": [_correct_status]}
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",
            timeout=time_limit,
            max_retries=retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks=hooks, mounts=_NO_PROXY, follow_redirects=False
            ),
        )

    def ask(self, messages: Messages) -> tuple[Messages, Reply]:
        """The messages as they were sent, and the reply."""
        joined = [{"role": "user", "content": "\n\n".join(each["content"] for each in messages)}]
        if self.takes_system_role:
            with suppress(_SystemRoleError):
                return messages, self._send(messages)
        reply = self._send(joined)
        self.takes_system_role = False
        return joined, reply

    def close(self) -> None:
        self._client.close()

    def _send(self, messages: Any) -> Reply:
        create = self._client.chat.completions.with_raw_response.create
        model = self._fields["model"]
        try:
            body = create(model=model, messages=messages, extra_body=self._fields).text
            return _read(self._without_key(body))
        except Exception as error:  # The HTTP library's own errors can come through too.
            notes = getattr(getattr(error, "response", None), "extensions", {})
            what = " ".join(self._without_key(notes.get("fault", f"failed: {error}")).split())[:500]
            status = getattr(error, "status_code", None)
            if status in (401, 403) and not self._key:
                what += "; it was sent no key: name the variable that holds one with key_env"
            is_role = status in (400, 422) and _NO_SYSTEM_ROLE.search(str(error))
            kind = _SystemRoleError if is_role else OutageError
            raise kind(f"{model} at {self._url} {what}") from None

    def _without_key(self, text: str) -> str:
        """A server may quote the key, in an error or a reply."""
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text

    def _keep_plain_headers(self, request: Any) -> None:
        """The client adds OpenAI's credentials from the environment, whatever the host."""
        if not is_openai(self._url):
            for name in set(request.headers).difference(_PLAIN_HEADERS):
                del request.headers[name]
            if self._key:
                request.headers["authorization"] = f"Bearer {self._key}"


def _correct_status(response: Any) -> None:
    """The client tries again by the status alone, which servers often get wrong."""
    response.read()
    if response.status_code == 500 and _NO_SYSTEM_ROLE.search(response.text):
        response.status_code = 400
    if response.is_success:
        try:
            _read(response.text)
        except _ServerFaultError as fault:
            response.status_code, response.extensions["fault"] = fault.status, str(fault)


def _read(body: str) -> Reply:
    try:
        response = json.loads(body)
        choice = (response.get("choices") or [{}])[0]
        if error := response.get("error") or choice.get("error"):
            raise _ServerFaultError(
                f"failed: {error}", isinstance(error, dict) and error.get("code")
            )
        ending = (choice.get("finish_reason") or "").lower()
        if ending not in _FINISHED + _CUT_OFF:
            raise _ServerFaultError(f"failed: it ended a reply with {shown(ending)}")
        text, tokens = choice["message"].get("content") or "", _tokens(response.get("usage") or {})
        if not isinstance(text, str):
            text = "".join(block["text"] for block in text if block["type"] == "text")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _ServerFaultError(f"sent no chat completion, but {body.strip()!r}") from None
    is_cut_off = ending in _CUT_OFF
    if not (text or is_cut_off) and (not ending or tokens.get("completion_tokens") == 0):
        raise _ServerFaultError("failed: it sent an empty reply, of which the model wrote nothing")
    return Reply(text, is_cut_off, tokens, response)


def _tokens(usage: dict[str, Any]) -> dict[str, int]:
    keys = "prompt_tokens", "completion_tokens"
    tokens = {key: int(usage[key]) for key in keys if usage.get(key) is not None}
    if tokens.get("prompt_tokens") and usage.get("total_tokens"):  # Thinking may show only there.
        rest = int(usage["total_tokens"]) - tokens["prompt_tokens"]
        tokens["completion_tokens"] = max(rest, tokens.get("completion_tokens", 0))
    return tokens
