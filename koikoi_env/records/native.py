"""Reading this project's own format, which `Record.to_json` writes."""

import json
from functools import lru_cache
from typing import Any

from koikoi_env.config.files import check_version
from koikoi_env.config.settings import normal, switch, whole_number
from koikoi_env.core.state import NUM_ACTIONS
from koikoi_env.game.deal import Deal
from koikoi_env.game.rules import Rules, stored_rules
from koikoi_env.records.errors import RecordError, located
from koikoi_env.records.fields import array, points_pair, table
from koikoi_env.records.record import FORMAT, VERSION, Record, RecordedRound, player_names

_RECORD_KEYS = ("format", "version", "players", "scores", "finished", "rules", "rounds")
_ROUND_KEYS = ("dealer", "hands", "field", "stock", "actions", "points")


def from_native(data: dict[str, Any]) -> Record:
    """The record in a parsed line. Its shape is checked here, and its moves by replaying it."""
    _check_header({normal(key): value for key, value in data.items()})
    data = table("the record", data, _RECORD_KEYS, optional=["forfeit"])
    rounds = []
    for number, round in enumerate(array("rounds", data["rounds"]), 1):
        with located(round=number):
            rounds.append(_round(round))
    forfeit = data.get("forfeit")
    return Record(
        rules=_rules(json.dumps(data["rules"])),
        players=player_names(data["players"]),
        rounds=tuple(rounds),
        scores=points_pair("scores", data["scores"]),
        finished=switch("finished", data["finished"]),
        forfeit=None if forfeit is None else whole_number("forfeit", forfeit, 0, 1),
    )


def _check_header(data: dict[str, Any]) -> None:
    """Look at the version first: a newer format may differ in everything else."""
    if normal(data.get("format")) != normal(FORMAT):
        raise RecordError(f'not a game record: it lacks "format": "{FORMAT}"')
    check_version("the record", whole_number("version", data.get("version"), 1), VERSION)


@lru_cache(maxsize=16)
def _rules(text: str) -> Rules:
    """Cached, since a file's games mostly share their rules and validating them is slow."""
    return stored_rules(json.loads(text))


def _round(data: Any) -> RecordedRound:
    data = table("a round", data, _ROUND_KEYS, optional=["dealer_given"])
    hands = [array("a hand", hand) for hand in array("hands", data["hands"], 2)]
    deal = Deal(data["dealer"], hands, array("field", data["field"]), array("stock", data["stock"]))
    actions = enumerate(array("actions", data["actions"]), 1)
    return RecordedRound(
        deal=deal,
        actions=tuple(_action(action, move) for move, action in actions),
        points=points_pair("points", data["points"]),
        dealer_given="dealer_given" in data and switch("dealer_given", data["dealer_given"]),
    )


def _action(action: object, move: int) -> int:
    if type(action) is int:
        return action
    with located(move=move):
        return whole_number("an action", action, 0, NUM_ACTIONS - 1)
