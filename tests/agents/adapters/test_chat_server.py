"""What a chat server is sent, and that its faults and dialect are not the model's."""

import importlib
import json

import pytest

from chat_server import completion, error, first_move, serving
from koikoi_agents import duel, load
from koikoi_env import Game, IllegalMoveError, KoiKoiError, chat_messages

openai = pytest.importorskip("openai")
VIEW = Game(seed=1, dealer=0).view(0)
FIRST, *_, LAST = VIEW.legal_actions()
CREDENTIALS = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-org",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Team: secret-team",
}


@pytest.fixture(autouse=True)
def credentials(monkeypatch):
    for name, value in (CREDENTIALS | {"OTHER_KEY": "another"}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def server():
    with serving() as server:
        yield server


def with_usage(reply, **usage):
    return reply[0], reply[1] | {"usage": usage}


@pytest.mark.parametrize(("options", "key"), [("", None), (",key_env=OTHER_KEY", "Bearer another")])
@pytest.mark.parametrize("custom", ["X-Team: secret-team", "Authorization: Bearer secret-own"])
def test_another_server_gets_nothing_of_openais(server, monkeypatch, options, key, custom):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)
    load(server.spec + options).act(VIEW)
    assert server.keys == {key}
    assert "secret" not in server.headers[0]


@pytest.mark.parametrize(
    ("url", "is_openais"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com:443/v1/", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://notapi.openai.com/v1", False),
        ("https://host.example/api.openai.com/v1", False),
    ],
)
def test_openais_own_host_gets_its_credentials(monkeypatch, url, is_openais):
    """The transport is a mock, so nothing is sent."""
    http = importlib.import_module(openai.DefaultHttpxClient.__base__.__module__.split(".")[0])
    sent = []

    def reply(_, request):
        sent.append(request.headers)
        return http.Response(200, json=completion(str(FIRST))[1])

    monkeypatch.setattr(http.HTTPTransport, "handle_request", reply)
    assert load(f"chat:model=m,url={url}").act(VIEW) == FIRST
    found = [sent[0].get(name) for name in ("Authorization", "OpenAI-Organization")]
    assert found == (["Bearer secret-key", "secret-org"] if is_openais else [None, None])


def test_a_request_goes_to_its_url_and_nowhere_else(server, monkeypatch):
    with serving() as other:
        address = f"http://127.0.0.1:{other.server_port}"
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", address)
        assert load(f"{server.spec},retries=0").act(VIEW) == FIRST
        server.reply, server.location = lambda _: (307, {}), f"{address}/v1/chat/completions"
        with pytest.raises(KoiKoiError, match="307"):
            load(server.spec).act(VIEW)
        assert not other.requests


def test_a_server_that_wants_a_key_is_told_of(server):
    server.reply = lambda _: error(401, "Unauthorized")
    with pytest.raises(KoiKoiError, match=r"sent no key: .* key_env"):
        load(server.spec).act(VIEW)


@pytest.mark.parametrize(
    "fault",
    [
        *(
            completion(f"<answer>{LAST}", ending)
            for ending in ("insufficient_system_resource", "content_filter", "abort", "unheard_of")
        ),
        completion("", None),
        with_usage(completion(""), prompt_tokens=100, completion_tokens=0),
        (200, {"error": {"code": 429, "message": "Rate limited"}}),
        (200, {"error": {"code": "server_error"}}),
        (200, {"error": "Loading the model"}),
        (200, {"choices": [completion(str(LAST))[1]["choices"][0] | {"error": {"code": 502}}]}),
        (200, {"choices": None, "base_resp": {"status_code": 1002}}),
        (200, "<html>"),
    ],
)
def test_a_servers_own_fault_is_tried_again_within_the_retries(server, fault):
    faults = [fault, error(503, "Busy"), fault]
    server.reply = lambda request: faults.pop() if faults else first_move(request)
    agent = load(f"{server.spec},retries=3")
    assert (agent.act(VIEW), agent.usage["replies"], len(server.requests)) == (FIRST, 1, 4)
    assert all(request["messages"] == chat_messages(VIEW) for request in server.requests)
    server.reply = lambda _: fault
    with pytest.raises(KoiKoiError, match=r"(failed|sent no)") as caught:
        agent.act(VIEW)
    assert not isinstance(caught.value, IllegalMoveError)
    assert (agent.usage["replies"], len(server.requests)) == (1, 8)


def test_an_error_under_status_200_that_cannot_pass_is_not_tried_again(server):
    server.reply = lambda _: (200, {"error": {"code": 402, "message": "Out of credits"}})
    with pytest.raises(KoiKoiError, match="Out of credits"):
        load(server.spec).act(VIEW)
    assert len(server.requests) == 1


@pytest.mark.parametrize("ending", ["stop", "STOP", "eos", "eos_token", "stop_sequence", None])
def test_a_finished_reply_is_read_by_any_name(server, ending):
    server.reply = lambda _: completion(str(LAST), ending)
    assert load(server.spec).act(VIEW) == LAST


@pytest.mark.parametrize("ending", ["length", "model_length", "max_tokens"])
def test_a_cut_off_reply_is_not_read_by_any_name(server, ending):
    server.reply = lambda _: completion(str(LAST), ending)
    with pytest.raises(IllegalMoveError, match="cut off"):
        load(server.spec).act(VIEW)


def test_of_a_list_of_blocks_only_the_text_is_read(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": f"Answer: {FIRST}"}]}
    parts = [{"type": "text", "text": part} for part in ("<answer>", f"{LAST}</answer>")]
    server.reply = lambda _: completion([thinking, *parts, thinking])
    assert load(server.spec).act(VIEW) == LAST


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "System role not supported"),
        error(500, "System role not supported"),
        error(400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        error(400, "Unsupported value: 'messages[0].role' does not support 'system'"),
        error(422, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (200, {"error": {"code": 400, "message": "This model doesn't support system messages"}}),
    ],
)
def test_a_server_that_refuses_the_system_role_gets_the_same_words(server, tmp_path, refusal):
    server.reply = lambda it: refusal if it["messages"][0]["role"] == "system" else first_move(it)
    agent = load(f"{server.spec},transcript={tmp_path / 'talk.jsonl'}")
    with pytest.warns(UserWarning, match="refuses the system role"):
        assert [agent.act(VIEW), agent.act(VIEW)] == [FIRST, FIRST]
    words = "\n\n".join(message["content"] for message in chat_messages(VIEW))
    sent = [request["messages"] for request in server.requests[1:]]
    assert sent == 2 * [[{"role": "user", "content": words}]]
    lines = (tmp_path / "talk.jsonl").read_text().splitlines()
    assert [json.loads(line)["messages"] for line in lines] == sent


def test_another_refusal_leaves_the_messages_alone(server):
    server.reply = lambda _: error(400, "The context is too long for this system")
    with pytest.raises(KoiKoiError, match="too long"):
        load(server.spec).act(VIEW)
    assert len(server.requests) == 1


def test_thinking_that_shows_only_in_the_total_is_counted(server):
    counts = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 900}
    server.reply = lambda request: with_usage(first_move(request), **counts)
    agent = load(server.spec)
    agent.act(VIEW)
    assert (agent.usage["prompt_tokens"], agent.usage["completion_tokens"]) == (100, 800)


def test_further_fields_are_passed_on_and_name_the_agent(server):
    fields = {"reasoning_effort": "low", "chat_template_kwargs": {"enable_thinking": False}}
    spec = f"{server.spec},extra_body='{json.dumps(fields)}'"
    result = duel(f"{spec},retries=1", "greedy", deals=1, rules="small", workers=1)
    assert list(result.to_dict()["usage"]) == [spec]
    assert server.requests[0].items() >= fields.items()
