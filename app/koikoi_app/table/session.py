"""`Session`: the one match that every tab shares, and the requests that move it on."""

import json
import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus

from starlette.exceptions import HTTPException

from koikoi_agents.hosting.closing import close_agent
from koikoi_app.table import replies
from koikoi_app.table.match import Match, Setup, Waiting
from koikoi_app.table.match_file import MatchFile
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.rulebook import Json, rulebook
from koikoi_env import KoiKoiError, Rules

_log = logging.getLogger("koikoi")


class Session:
    """Every change makes a new revision, and a request must name the one that it was made from.

    So the second of two clicks, or a click in a tab that has fallen behind, changes nothing.
    Each revision is on disk before the page hears of it, and the next session starts from it.
    """

    def __init__(self, maker: MatchMaker) -> None:
        self.maker = maker
        self.match: Match | None = None
        self.last_setup: Setup | None = None
        self._revision = "empty"  # Every empty table is the same, whichever server holds it.
        self._storage: Json = {}  # The path of the match's `record`, or what went wrong.
        self._file = MatchFile(maker.folder.path / ".table", maker.opponents)
        if kept := self._file.kept:
            self.last_setup, self._revision = kept.setup, kept.revision
            if not kept.saved:
                _log.info("Carrying on the match against %s.", kept.setup.opponent)
                self.match = maker.seat(kept.setup, kept.game, kept.round)
                self._store(self.match)

    @property
    def yaku_size(self) -> int:
        """The most bytes that a page needs to send back the home-made yaku that it was given."""
        offers = self.maker.rules, self.last_setup and self.last_setup.rules
        return max(
            (len(json.dumps(dict(rules.yaku))) for rules in offers if rules and rules.yaku),
            default=0,
        )

    def close(self) -> None:
        self._unseat()
        self._file.close()

    def state(self) -> Json:
        match = self.match and replies.standing(self.match) | self._storage
        return {"revision": self._revision, "match": match, "frames": []}

    def new(self, request: Json) -> Json:
        self._check_revision(request)
        match = self.maker.deal(request.get("opponent"), _rules_in(request))
        self._unseat()
        self.match, self.last_setup, self._storage = match, match.setup, {}
        return self._changed(match)

    def move(self, request: Json) -> Json:
        match = self._current_match(request)
        return self._step(match, partial(match.play, request.get("action", "missing")))

    def advance(self, request: Json) -> Json:
        match = self._current_match(request)
        if match.waiting is not Waiting.OPPONENT:
            return self._step(match, match.advance)
        with _told_in_the_terminal(match.name, "the opponent failed to move"):
            return self._step(match, match.advance)

    def hint(self, request: Json) -> Json:
        match = self._current_match(request)
        match.require_turn()
        with _told_in_the_terminal(self.maker.adviser, "there is no hint"):
            return replies.hint(self.maker.adviser, self.maker.hint(match))

    def save(self, request: Json) -> Json:
        """Try again to save the finished match."""
        self._store(self._finished_match(request))
        return self.state()

    def record(self, request: Json) -> Json:
        """The finished match, for the page to offer as a file when the server cannot save it."""
        return {"text": f"{self._finished_match(request).record.to_json()}\n"}

    def _step(self, match: Match, change: Callable[[], None]) -> Json:
        before = match.view
        change()
        return self._changed(match) | {"frames": replies.frames(before, match.view)}

    def _changed(self, match: Match) -> Json:
        self._revision = secrets.token_hex(8)
        self._store(match)
        return self.state()

    def _store(self, match: Match) -> None:
        """Write down all that can be written. Play goes on from memory if nothing can."""
        record, self._storage = self._storage.get("record"), {}
        if match.waiting is Waiting.NOBODY:
            try:
                self._storage["record"] = record = record or str(
                    self.maker.folder.save(match.record)
                )
                _log.info("Saved %s", record)
            except KoiKoiError as error:
                self._storage["save_problem"] = str(error)
        try:
            self._file.write(match, self._revision, saved=bool(record))
        except OSError as error:
            self._storage["keep_problem"] = (
                f"cannot write in {self.maker.folder.path}: {error.strerror}"
            )

    def _unseat(self) -> None:
        if self.match:
            close_agent(self.match.opponent)

    def _finished_match(self, request: Json) -> Match:
        match = self._current_match(request)
        if match.waiting is not Waiting.NOBODY:  # Until then its record would show hidden cards.
            raise KoiKoiError("the match is not over")
        return match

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


def describe_rules(request: Json) -> Json:
    """The rules that a page has set up, checked: as it explains them, and as a rules file."""
    rules = _rules_in(request)
    return {"rulebook": rulebook(rules), "text": rules.to_toml()}


def _rules_in(request: Json) -> Rules:
    # Only a table: `Rules.load` would take text for a file's path.
    if not isinstance(request.get("rules"), dict):
        raise KoiKoiError("rules must be an object of options")
    return Rules.load(request["rules"])


@contextmanager
def _told_in_the_terminal(agent: str, problem: str) -> Iterator[None]:
    """Keeps the cause of an agent's failure off the page, since it may name hidden cards."""
    try:
        yield
    except (Exception, SystemExit):
        _log.exception("%s failed", agent)
        raise HTTPException(
            HTTPStatus.INTERNAL_SERVER_ERROR, f"{problem}: the terminal says why"
        ) from None
