"""`Session`: the one match that every tab shares, and the requests that move it on."""

import json
import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus

from starlette.exceptions import HTTPException

from koikoi_app.table import replay, replies
from koikoi_app.table.match import Match, Waiting
from koikoi_app.table.match_file import MatchFile, Owner
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.rulebook import Json, rulebook
from koikoi_env import KoiKoiError, Rules, View

_FOLLOWED_STEPS = 6  # A tab that is further behind skips to the present.

_log = logging.getLogger("koikoi")


class Session:
    """Every change makes a new revision, and a request must name the one that it was made from.

    So the second of two clicks, or a click in a tab that has fallen behind, changes nothing.
    Each revision is on disk before the page hears of it, and the next session starts from it.
    """

    def __init__(self, maker: MatchMaker, port: int = 0, any_port: bool = False) -> None:
        self.maker, self.owner = maker, Owner(maker.named, port, any_port)
        self.match: Match | None = None
        self.revision = "empty"  # Every empty table is the same, whichever server holds it.
        self._earlier: deque[tuple[str, View]] = deque(maxlen=_FOLLOWED_STEPS)
        self._saved = False
        self._record: str | None = None
        self._problems: Json = {}
        self._carried_on: Json = {}
        self._review: tuple[object, Iterator[Json], Json] | None = None  # its match, rest and last
        self._file = MatchFile(maker.folder.path / ".table", self.owner, maker.offers)
        self.waiting = self._file.waiting
        if kept := self._file.kept:
            self.match, self.revision = maker.carry_on(kept), kept.revision
            self._saved, self._record = kept.saved, kept.record
            self._carried_on = replies.carried_on(maker, self.match)
            if not kept.saved:
                _log.info("Carrying on the match against %s.", kept.setup.opponent)
            if self._carried_on["passed_over"]:
                _log.info("It keeps its own opponent and rules: New match offers what you named.")
            self._store(self.match)

    @property
    def yaku_size(self) -> int:
        """The most bytes that a page needs to send back the home-made yaku that it was given."""
        offers = self.maker.rules, self.match and self.match.setup.rules
        return max(
            (len(json.dumps(dict(rules.yaku))) for rules in offers if rules and rules.yaku),
            default=0,
        )

    def close(self) -> None:
        self._unseat()
        self._file.close()

    def state(self, since: object = None) -> Json:
        """The table, with the frames that lead to it from a recent revision."""
        state: Json = {"revision": self.revision, "match": None, "frames": []}
        if self.match:
            notes = {"id": self._match_id, "record": self._record} | self._problems
            state["match"] = replies.standing(self.match) | self._carried_on | notes
            for revision, view in self._earlier:
                if revision == since:
                    state["frames"] = replies.frames(view, self.match.view)
        return state

    def since(self, request: Json) -> Json:
        """What a tab has missed."""
        return self.state(request.get("revision"))

    def new(self, request: Json) -> Json:
        self._check_revision(request)
        match = self.maker.deal(request.get("opponent"), _rules_in(request))
        self._unseat()
        self._earlier.clear()
        self.match, self._carried_on, self._saved, self._record = match, {}, False, None
        self._revise(match, secrets.token_hex(4))
        return self.state()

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

    def review(self, request: Json) -> Json:
        """The next piece of a finished match's review, which goes on after the next deal."""
        match, wanted = self.match, request.get("match")
        if not self._review or self._review[0] != wanted:
            if not match or match.waiting is not Waiting.NOBODY or wanted != self._match_id:
                raise KoiKoiError("only the latest finished match can be reviewed here")
            self._review = wanted, replay.of_match(match.record, self.maker.adviser), {}
        (_, pieces, last), self._review = self._review, None  # One that fails begins again.
        with _told_in_the_terminal(self.maker.adviser, "there is no review"):
            self._review = wanted, pieces, next(pieces, last)
        return self._review[2]

    def save(self, request: Json) -> Json:
        """Try again to save the finished match."""
        self._store(self._finished_match(request))
        return self.state()

    def record(self, request: Json) -> Json:
        """The finished match, for the page to offer as a file when the server cannot save it."""
        return {"text": f"{self._finished_match(request).record.to_json()}\n"}

    @property
    def _match_id(self) -> str:
        return self.revision.partition("-")[0]

    def _step(self, match: Match, change: Callable[[], None]) -> Json:
        revision, view = self.revision, match.view
        change()
        self._earlier.append((revision, view))
        self._revise(match, self._match_id)
        return self.state(revision)

    def _revise(self, match: Match, match_id: str) -> None:
        self.revision = f"{match_id}-{secrets.token_hex(8)}"
        self._store(match)

    def _store(self, match: Match) -> None:
        """Write down all that can be written. Play goes on from memory if nothing can."""
        self._problems = {}
        if match.waiting is Waiting.NOBODY and not self._saved:
            try:
                self._record = str(self.maker.folder.save(match.record).absolute())
                self._saved = True
                _log.info("Saved %s", self._record)
            except KoiKoiError as error:
                self._problems["save_problem"] = str(error)
        try:
            self._file.write(match, self.revision, self._saved, self._record)
        except KoiKoiError as error:
            self._problems["keep_problem"] = str(error)

    def _unseat(self) -> None:
        if self.match:
            self.match.opponent.close()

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
        if request["revision"] != self.revision:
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
