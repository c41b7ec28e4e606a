"""The files that the pages load, and the replay as one file that holds them all."""

import base64
import json
import re
from functools import cache
from pathlib import Path

from koikoi_app.table import replies
from koikoi_app.table.rulebook import Json
from koikoi_env import CARDS
from koikoi_env.pictures import card_back, card_face
from koikoi_env.pictures.faces import LANGUAGES
from koikoi_env.pictures.table import png

STATIC = Path(__file__).with_name("static")
CARD_NAMES = ("back", *(str(card.id) for card in CARDS))

_CARD_WIDTH = 208  # twice the widest card in table.css
_NO_NETWORK = "default-src data: 'unsafe-inline'"


@cache
def card_png(name: str, language: str) -> bytes:
    if name == "back":
        return png(card_back(_CARD_WIDTH))
    return png(card_face(int(name), _CARD_WIDTH, language))


def whole_page(review: Json) -> str:
    """`replay.html`, with a data URL for each thing that it would have asked the server for."""
    files = {
        "/": _url("text/html", (STATIC / "index.html").read_bytes()),
        "/api/catalogue": _url("text/json", json.dumps({"cards": replies.cards()}).encode()),
        "/api/review": _url("text/json", json.dumps(review).encode()),
    }
    for path in sorted(STATIC.glob("text/*.json")):
        files[f"/text/{path.name}"] = _url("text/json", path.read_bytes())
    for language in LANGUAGES:
        query = "" if language == "en" else f"?language={language}"
        for name in CARD_NAMES:
            files[f"/cards/{name}.png{query}"] = _url("image/png", card_png(name, language))
    # A module at a data URL has no folder, so it finds the others by name in an import map.
    modules = {
        path.name: _url("text/javascript", path.read_bytes().replace(b'from "./', b'from "'))
        for path in sorted(STATIC.glob("scripts/*.js"))
    }
    scripts = (
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">\n'
        f'<script type="importmap">{json.dumps({"imports": modules})}</script>\n'
        f"<script>var packedFiles = {json.dumps(files)}</script>\n"
        '<script type="module">import "replay.js"</script>'
    )
    page = re.sub(
        r'<link rel="stylesheet" href="/(.+?)">',
        lambda link: f"<style>{(STATIC / link[1]).read_text('utf-8')}</style>",
        (STATIC / "replay.html").read_text("utf-8"),
    )
    page = page.replace("/cards/28.png", files["/cards/28.png"])
    return page.replace('<script type="module" src="/scripts/replay.js"></script>', scripts)


def _url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
