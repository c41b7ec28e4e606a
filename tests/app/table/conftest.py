import http.client
import json
import os
import shutil
import threading

import pytest

from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.record_folder import RecordFolder
from table_page import DESKTOP, PATIENCE, settled

OFFLINE_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# Pauses take no time, unless a test sets `window.holding`: then they never end.
NO_PAUSES = """
const later = setTimeout;
setTimeout = (f, ms) => later(f, ms < 5000 && !window.holding ? 0 : 1e6);
"""
FIREFOX = os.environ.get("KOIKOI_TEST_BROWSER") == "firefox"


class Client:
    """A real server on a loopback port, and requests to it as its page would make them."""

    def __init__(self, maker, address, port):
        from koikoi_app.table.server import listen, make_server
        from koikoi_app.table.session import Session

        listener = listen("127.0.0.1", port)
        self.port = listener.getsockname()[1]
        self.session = Session(maker, self.port, any_port=not port)
        self.url = f"http://127.0.0.1:{self.port}/"
        self._server = make_server(self.session, address)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self):
        """Nothing is written on the way out, so this leaves what a kill would."""
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()
        self.session.close()

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            headers = {"Content-Type": "application/json"} | (headers or {})
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers
        finally:
            connection.close()

    def get(self, name):
        return json.loads(self.request("GET", f"/api/{name}")[1])

    def state(self):
        return self.get("state")

    def post(self, name, **fields):
        """Send a request from the latest revision, unless `fields` names another."""
        body = json.dumps({"revision": self.state()["revision"]} | fields)
        status, reply, _ = self.request("POST", f"/api/{name}", body)
        return status, json.loads(reply)


@pytest.fixture
def make_maker(tmp_path):
    """What `koikoi play` makes of its arguments. All of a test's makers share one folder."""

    def make_maker(opponent="greedy", rules=None, seed=0, adviser=None):
        return MatchMaker(opponent, rules, RecordFolder(tmp_path / "records"), seed, adviser)

    return make_maker


@pytest.fixture
def maker(make_maker):
    return make_maker()


@pytest.fixture
def serve():
    """Start servers that behave as if on `address`. They only ever listen on loopback."""
    pytest.importorskip("starlette", reason="the table needs the play extra")
    running = []

    def start(maker, address="127.0.0.1", port=0, match=None):
        running.append(Client(maker, address, port))
        if match:
            running[-1].session.match = match
        return running[-1]

    yield start
    for client in running:
        client.stop()


@pytest.fixture(scope="module")
def browser():
    """Chromium, or with KOIKOI_TEST_BROWSER=firefox an installed Firefox, over WebDriver BiDi."""
    playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")
    names = ("firefox", "firefox-esr") if FIREFOX else ("chromium", "chromium-browser")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"browser tests need {names[0]} on PATH")
    with playwright.sync_playwright() as driver:
        if FIREFOX:
            calm = {"ui.prefersReducedMotion": 1}
            yield driver.firefox.launch(
                executable_path=path, channel="moz-firefox", firefox_user_prefs=calm
            )
        else:
            yield driver.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)


@pytest.fixture
def open_page(browser):
    """Open a table's page. A script's error, or a request to anywhere else, fails the test."""
    faults, pages = [], []

    def open_page(client, path="", ready=settled, **options):
        defaults = {"locale": "en-GB", "reduced_motion": "reduce", **DESKTOP}
        page = browser.new_page(**defaults | options)
        pages.append(page)
        page.set_default_timeout(PATIENCE)
        page.add_init_script(NO_PAUSES)
        page.on("pageerror", lambda error: faults.append(error))
        own = client.url, f"blob:{client.url}", "data:"
        page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        page.goto(client.url + path)
        return ready(page)

    yield open_page
    for page in pages:
        page.close()
    assert not faults
