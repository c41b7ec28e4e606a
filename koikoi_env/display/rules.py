"""The rules in force, in words: as a lesson, as a summary and as a file to edit."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from koikoi_env.cards import CARDS
from koikoi_env.cards.yaku_rows import CARD_FIELDS
from koikoi_env.config.toml_files import FILE_VERSION, toml_text
from koikoi_env.display.scoring import yaku_in_play
from koikoi_env.display.text import counted
from koikoi_env.game.options import OPTIONS
from koikoi_env.game.rules import WHOLE_DECK, Rules
from koikoi_env.game.yaku import Yaku

_TURN = (
    "On your turn, play a card from your hand, and then the top card of the stock is turned up for "
    "you. Each of the two meets the field cards of its own month. With none there, it stays on the "
    "field. With one or three, it captures them, and they all go to your pile. With two, you pick "
    "the one that it captures."
)
_DECISION = (
    "Your total is the sum of the yaku in your pile; a card may serve in several. If your total "
    'has risen during your turn, you decide. "stop" ends the round, and your opponent pays you '
    'for your total. Their own yaku then count for nothing. "koi-koi" plays on, and you can stop '
    "only when your total rises again. With an empty hand you stop. If both hands run out and "
    "nobody has stopped, nobody is paid, unless a rule below says so."
)
# Options that the lesson tells in its own words, or that the yaku's descriptions already show.
_TOLD_ELSEWHERE = (
    "hand_size", "field_size", "rounds", "first_month", "rain_man_in_three_brights",
    "rain_voids_viewing", "viewing_after_call", "animal_set_grows", "ribbon_sets_grow",
)  # fmt: skip


def rules_text(rules: Rules) -> str:
    stock = len(rules.deck) - 2 * rules.hand_size - rules.field_size
    passing = "" if rules.deal_alternates else " Whoever is paid deals the next round."
    lines = [
        f"Koi-Koi is a card game for two. Score as many points as you can in "
        f"{counted(rules.rounds, 'round')}.{passing * (rules.rounds > 1)}",
        "",
        f"The deck has {len(rules.deck)} cards, written month.number:",
    ]
    for _, cards in groupby(rules.deck, lambda card: CARDS[card].month):
        lines.append("  " + ", ".join(f"{CARDS[card]} ({CARDS[card].kind})" for card in cards))
    lines += [
        "",
        f"Each hand gets {counted(rules.hand_size, 'card')}, {rules.field_size} lie face up on the "
        f"field, and {stock} form the stock. The dealer moves first.",
        "",
        _TURN,
        "",
        _DECISION,
        "",
        "Yaku:",
        *(
            f"  {yaku.name.en}, {counted(yaku.points, 'point')}: {_made_by(yaku, rules)}"
            for yaku in yaku_in_play(rules)
        ),
        "",
        "Further rules:",
    ]
    for key in OPTIONS:
        if getattr(rules, key) and key not in _TOLD_ELSEWHERE:
            value = getattr(rules, key)
            number = f" It is {value}." if type(value) is int else ""
            lines.append(f"  {meaning(rules, key)}{number}")
    return "\n".join(lines)


def meaning(rules: Rules, key: str) -> str:
    """What an option is for, and what its choice in force does."""
    about = OPTIONS[key].metadata
    chosen = about["meanings"].get(getattr(rules, key))
    return f"{about['meaning'].removesuffix('.')}: {chosen}." if chosen else str(about["meaning"])


def _made_by(yaku: Yaku, rules: Rules) -> str:
    replaced = [other.name.en for other in yaku_in_play(rules) if other.key in yaku.replaces]
    return yaku.description + (f"; in place of {', '.join(replaced)}" if replaced else "")


def rules_changes(rules: Rules) -> tuple[str, list[str]]:
    """What `rules.name` says in keys, in words: the nearest preset, and what differs from it."""
    name = rules.name.partition(" with ")[0]
    preset = Rules.load(name)
    changes = [f"The deck has {len(rules.deck)} cards"] * (rules.deck != preset.deck)
    for key, field in OPTIONS.items():
        if (value := getattr(rules, key)) != getattr(preset, key):
            told = ("no", "yes")[value] if field.type is bool else value
            about = field.metadata
            changes.append(
                f"{about['meaning'].removesuffix('.')}: {about['meanings'].get(value, told)}"
            )
    for yaku in rules.yaku_table:
        points = preset.points.get(yaku.key)
        if yaku.points != points or rules.yaku.get(yaku.key) != preset.yaku.get(yaku.key):
            worth = f"{counted(yaku.points, 'point')}; {yaku.description}"
            changes.append(f"Yaku “{yaku.name.en}”: {worth if yaku.points else 'off'}")
    return name, changes


def rules_summary(rules: Rules) -> str:
    """The deck, the yaku and the options, as tables."""
    in_play = yaku_in_play(rules)
    lines = [f"Rules: {rules.name}"]
    if rules.deck != WHOLE_DECK:
        lines.append(f"Deck: {', '.join(str(CARDS[card]) for card in rules.deck)}")
    yaku = [(y.key, str(y.points), f"{y.name.zh}: {_made_by(y, rules)}") for y in in_play]
    lines += ["", *_table([("Yaku", "Points", "Made by"), *yaku])]
    absent = [y for y in rules.yaku_table if y not in in_play]
    if off := [y.key for y in absent if not y.points]:
        lines.append(f"Off: {', '.join(off)}")
    if lacking := [y.key for y in absent if y.points]:
        lines.append(f"Not in this deck: {', '.join(lacking)}")
    options = [(key, str(getattr(rules, key)).lower(), meaning(rules, key)) for key in OPTIONS]
    return "\n".join([*lines, "", *_table([("Option", "Value", "Meaning"), *options])])


def _table(rows: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return (f"{key:{first}}  {value:>{second}}  {text}" for key, value, text in rows)


def rules_toml(rules: Rules) -> str:
    parts = [
        _comment(f"Koi-Koi rules, starting from {rules.name}.") + f"version = {FILE_VERSION}\n"
    ]
    if rules.deck != WHOLE_DECK:
        parts.append(_comment("The cards in play.") + toml_text({"deck": _cards(rules.deck)}))
    for key, field in OPTIONS.items():
        about = field.metadata
        notes = [f'  "{choice}": {effect}' for choice, effect in about["meanings"].items()]
        limits = " From {:,} to {:,}.".format(*about["limits"]) if field.type is int else ""
        parts.append(
            _comment(about["meaning"] + limits, *notes) + toml_text({key: getattr(rules, key)})
        )
    parts.append(_comment("0 switches a yaku off.") + toml_text({"points": dict(rules.points)}))
    for key, row in rules.yaku.items():
        named = {field: _cards(row[field]) if field in CARD_FIELDS else row[field] for field in row}
        parts.append(toml_text({"yaku": {key: named}}))
    return "\n".join(parts)


def _cards(cards: Sequence[int]) -> list[str]:
    return [str(CARDS[card]) for card in cards]


def _comment(*paragraphs: str) -> str:
    lines = [line for text in paragraphs for line in textwrap.wrap(text, 96)]
    return "".join(f"# {line}\n" for line in lines)
