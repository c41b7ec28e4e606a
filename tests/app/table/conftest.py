import http.client
import json
import threading

import pytest

from koikoi_app.table.match_maker import MatchMaker
from koikoi_env import Rules


class Client:
    """A real server on a free loopback port, and requests to it as its page would make them."""

    def __init__(self, session, port):
        self.session, self.port = session, port
        self.url = f"http://127.0.0.1:{port}/"

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            headers = {"Content-Type": "application/json"} | (headers or {})
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers
        finally:
            connection.close()

    def state(self):
        return json.loads(self.request("GET", "/api/state")[1])

    def post(self, name, **fields):
        """Send a request from the latest revision, unless `fields` names another."""
        body = json.dumps({"revision": self.state()["revision"]} | fields)
        status, reply, _ = self.request("POST", f"/api/{name}", body)
        return status, json.loads(reply)


@pytest.fixture
def host(tmp_path):
    return MatchMaker("greedy", Rules.load(), tmp_path / "records", seed=0)


@pytest.fixture
def serve():
    """Start servers that behave as if on `address`. They only ever listen on loopback."""
    pytest.importorskip("starlette", reason="the table needs the play extra")
    from koikoi_app.table.server import listen, make_server
    from koikoi_app.table.session import Session

    running = []

    def start(host, address="127.0.0.1"):
        session, listener = Session(host), listen("127.0.0.1", 0)
        client, server = Client(session, listener.getsockname()[1]), make_server(session, address)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        running.append((server, thread))
        return client

    yield start
    for server, thread in running:
        server.should_exit = server.force_exit = True
        thread.join()
