"""`Session`: the one match that every tab shares, and the requests that move it on."""

import logging
import secrets
from collections.abc import Callable
from functools import partial
from http import HTTPStatus

from starlette.exceptions import HTTPException

from koikoi_app.table import replies
from koikoi_app.table.match import Match, Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.replies import Json
from koikoi_env import KoiKoiError, Rules

_log = logging.getLogger("koikoi")


class Session:
    """Every change makes a new revision, and a request must name the one that it was made from.

    So the second of two clicks, or a click in a tab that has fallen behind, changes nothing.
    """

    def __init__(self, host: MatchMaker) -> None:
        self.host = host
        self.match: Match | None = None
        self._revision = secrets.token_hex(8)
        self._saved: Json = {}

    def state(self) -> Json:
        match = self.match and replies.standing(self.match) | self._saved
        return {"revision": self._revision, "match": match, "frames": []}

    def new(self, request: Json) -> Json:
        self._check_revision(request)
        # Only a table: `Rules.load` would take text for a file's path.
        if not isinstance(request.get("rules"), dict):
            raise KoiKoiError("rules must be an object of options")
        self.match = self.host.deal(request.get("opponent"), Rules.load(request["rules"]))
        self._saved = {}
        return self._changed(self.match)

    def move(self, request: Json) -> Json:
        match = self._current_match(request)
        return self._step(match, partial(match.play, request.get("action", "missing")))

    def advance(self, request: Json) -> Json:
        match = self._current_match(request)
        if match.waiting is not Waiting.OPPONENT:
            return self._step(match, match.advance)
        try:
            return self._step(match, match.advance)
        except Exception:
            # The cause stays off the page, since it may name the opponent's cards.
            _log.exception("%s failed to move", match.name)
            problem = "the opponent failed to move: the terminal says why"
            raise HTTPException(HTTPStatus.INTERNAL_SERVER_ERROR, problem) from None

    def hint(self, request: Json) -> Json:
        return self.host.hint(self._current_match(request))._asdict()

    def _step(self, match: Match, change: Callable[[], None]) -> Json:
        before = match.view
        change()
        return self._changed(match) | {"frames": replies.frames(before, match.view)}

    def _changed(self, match: Match) -> Json:
        self._revision = secrets.token_hex(8)
        if match.waiting is Waiting.NOBODY:
            try:
                self._saved = {"record": str(self.host.save(match))}
                _log.info("Saved %s", self._saved["record"])
            except (KoiKoiError, OSError) as error:
                self._saved = {"save_problem": str(error)}
        return self.state()

    def _current_match(self, request: Json) -> Match:
        self._check_revision(request)
        if self.match is None:
            raise KoiKoiError("no match has been dealt")
        return self.match

    def _check_revision(self, request: Json) -> None:
        if not isinstance(request.get("revision"), str):
            raise KoiKoiError("the request must name a revision")
        if request["revision"] != self._revision:
            raise HTTPException(HTTPStatus.CONFLICT, "the match has moved on since that revision")
