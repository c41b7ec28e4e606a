"""A stand-in for a chat server, on loopback."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}}
    return 200, {
        "object": "chat.completion",
        "choices": [choice | {"finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107},
    }


def error(status, message):
    return status, {"error": {"message": message, "type": "error", "param": None, "code": None}}


def offered(request):
    listed = request["messages"][-1]["content"].partition("Legal actions:\n")[2]
    return [int(number) for number in re.findall(r"^ +(\d+)  ", listed, re.MULTILINE)]


def first_move(request):
    return completion(f"<think>Hmm.</think> <answer>{offered(request)[0]}</answer>")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        self.server.headers.append(str(self.headers))
        if (reply := self.server.reply(request)) is None:  # a dropped connection
            return
        status, body = reply[0], json.dumps(reply[1]).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After-Ms", "1")
            if self.server.location:
                self.send_header("Location", self.server.location)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving():
    """Set its `reply(request)`, which gives a status and a body. `spec` names it as an agent."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.reply, server.requests, server.keys = first_move, [], set()
        server.headers, server.location = [], ""
        server.spec = f"chat:model=org/talker:7b,url=http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
