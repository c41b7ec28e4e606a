"""A benchmark's entries as text, Markdown and LaTeX. Users' names stay text in each."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from koikoi_agents.arena.matches.plan import release
from koikoi_agents.arena.results import wording
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.benchmarking.entries import Entry
from koikoi_agents.benchmarking.suite import EXPLOITABILITY, MOVES, POINTS, WINS, Suite

_FORMATS = {POINTS: "+.2f", WINS: ".1%", EXPLOITABILITY: ".4f", MOVES: "+.3f"}
_HASH_DIGITS = 12
_NONE = "-"
_MARK = "* "
_LATEX = {mark: f"\\{mark}" for mark in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    # Otherwise these would join the end of the row before, or make a ligature.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
}


def as_text(suite: Suite, entries: Sequence[Entry]) -> str:
    header, *rows = _rows(suite, entries, format, with_opponents=False)
    own = [(_one_line(entry.name), entry) for entry in entries if entry.note is None]
    against = [(name, *each) for name, entry in own for each in entry.against.items()]
    duels = [(a, b, f"{found.points:+.2f}", f"{found.win_rate:.1%}") for a, b, found in against]
    breakdowns = [(a, b, found.breakdown) for a, b, found in against]
    responses = [("best response", name, entry.best_response) for name, entry in own]
    won = "rounds won" if suite.rules.rounds == 1 else "matches won"
    parts = (
        "\n".join(_caption(suite, entries)),
        wording.table("|".join(header), rows),
        wording.table(f"agent|against|{suite.points_unit}|{won}", duels),
        wording.breakdown_table("agent|against", breakdowns + responses, suite.rules),
        "\n".join(_notes(entries)),
    )
    return "\n\n".join(filter(None, parts))


def as_markdown(suite: Suite, entries: Sequence[Entry]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", text)

    header, *rows = [list(map(escaped, row)) for row in _rows(suite, entries, _plus_or_minus)]
    rule = ["---", *["---:"] * (len(header) - 1)]
    parts = (
        escaped(" ".join(_caption(suite, entries, with_opponents=True))),
        "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)),
        "\n".join(f"- {escaped(note)}" for note in _notes(entries)),
    )
    return "\n\n".join(filter(None, parts))


def as_latex(suite: Suite, entries: Sequence[Entry]) -> str:
    """A `table` that needs no package. The other opponents stand below, so that it fits a page."""

    def escaped(text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(str.maketrans(_LATEX)))

    def line(row: Sequence[str]) -> str:
        cells = (re.sub(r"(?<![^(])-(?=\d)", "$-$", escaped(cell)) for cell in row[1:])
        return " & ".join([escaped(row[0]), *cells]) + r" \\"

    def tabular(header: Sequence[str], *rows: Sequence[str]) -> str:
        begin = rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
        lines = begin, r"\hline", line(header), r"\hline", *map(line, rows), r"\hline"
        return "\n".join([*lines, r"\end{tabular}"])

    parts = [tabular(*_rows(suite, entries, _plus_or_minus, with_opponents=False))]
    if others := len(suite.opponents[1:]):
        rows = _rows(suite, entries, _plus_or_minus)
        parts += [r"\par\medskip", tabular(*([row[0], *row[3 : 3 + others]] for row in rows))]
    caption = " ".join([*_caption(suite, entries, with_opponents=True), *_notes(entries)])
    size = r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
    return "\n".join(
        [r"\begin{table}", size, rf"\caption{{{escaped(caption)}}}\medskip", *parts, r"\end{table}"]
    )


def best_first(entries: Iterable[Entry], suite: Suite) -> list[Entry]:
    """Those that failed come last."""
    sign = 1 if suite.lower_is_better else -1
    return sorted(entries, key=lambda entry: (entry.score is None, sign * (entry.score or 0)))


def score_cell(entry: Entry, suite: Suite) -> str:
    return _figure(entry.estimate, _FORMATS[suite.score], _plus_or_minus)


def _figure(estimate: Estimate | None, form: str, written: Callable[[Estimate, str], str]) -> str:
    return _NONE if estimate is None else wording.figure(estimate, form, written)


def _rows(
    suite: Suite,
    entries: Sequence[Entry],
    written: Callable[[Estimate, str], str],
    with_opponents: bool = True,
) -> list[list[str]]:
    """The header, then a row for each entry."""
    form, is_mixed = _FORMATS[suite.score], _is_mixed(entries)
    figure = partial(_figure, written=written)

    def against(spec: str) -> Callable[[Entry], str]:
        def cell(entry: Entry) -> str:
            if (found := entry.against.get(spec)) is None:
                return _NONE
            if suite.score == WINS:
                return f"{figure(found.win_rate, form)} ({found.points.value:+.1f})"
            return f"{figure(found.points, form)} ({found.win_rate.value:.0%})"

        return cell

    columns: list[tuple[str, Callable[[Entry], str]]] = [
        ("agent", lambda entry: _MARK * (is_mixed and entry.note is None) + entry.name),
        ("runs", lambda entry: str(len(entry.runs))),
        ("score", lambda entry: "failed" if entry.failure else figure(entry.estimate, form)),
    ]
    if with_opponents:
        columns += [(opponent.spec, against(opponent.spec)) for opponent in suite.opponents[1:]]
    if any(entry.search for entry in entries):
        columns.append(("search gains", lambda entry: figure(entry.search, form)))
    if any(entry.seconds_per_move for entry in entries):
        columns.append(("time a move", lambda entry: wording.duration(entry.seconds_per_move)))
    columns.append(("hash", lambda entry: (entry.fingerprint or _NONE)[:_HASH_DIGITS]))
    rows = [[title for title, _ in columns]]
    rows += [[cell(entry) for _, cell in columns] for entry in entries]
    return [list(map(_one_line, row)) for row in rows]


def _plus_or_minus(estimate: Estimate, form: str) -> str:
    """By the longer side of the interval."""
    value, low, high = estimate
    return f"{value:{form}} ± {max(value - low, high - value):{form.removeprefix('+')}}"


def _caption(suite: Suite, entries: Sequence[Entry], with_opponents: bool = False) -> list[str]:
    sentences = [f"Suite {suite.name}, koikoi {release()}. The score is {suite.meaning}."]
    sources = ["the deals"] * bool(suite.opponents) + ["the positions"] * bool(suite.positions)
    sources += ["a set's runs"] * any(len(entry.runs) > 1 for entry in entries)
    if sources:
        sentences.append(f"Intervals are 95%, over {' and '.join(sources)}.")
    if with_opponents and len(suite.opponents) > 1:
        beside = suite.points_unit if suite.score == WINS else "the share won"
        sentences.append(f"Under each other opponent is the same figure, then {beside}.")
    if suite.score == EXPLOITABILITY:
        sentences.append("It assumes that an agent plays by its policy, and keeps no memory.")
    if _is_mixed(entries):
        sentences.append(f"Rows marked {_MARK.strip()} are new, and the others the reference.")
    if any(entry.search for entry in entries):
        sentences.append("What search gains is a lower bound on what a best response would.")
    elif suite.search_deals and not with_opponents:
        sentences.append("A score against one opponent can be gamed: --search tests for that.")
    return list(map(_one_line, sentences))


def _notes(entries: Sequence[Entry]) -> list[str]:
    failures = [f"Failed: {entry.failure.removesuffix('.')}." for entry in entries if entry.failure]
    warnings = [f"Warning: {sentence}" for entry in entries for sentence in entry.warnings]
    noted: dict[str, list[str]] = {}
    for entry in entries:
        observed = entry.observation and f"observation={entry.observation}"
        for note in filter(None, (entry.note, observed)):
            noted.setdefault(note, []).append(entry.name)
    notes = [f"{', '.join(names)}: {note.removesuffix('.')}." for note, names in noted.items()]
    notes += [entry.usage.sentence(entry.name) for entry in entries if entry.usage]
    return list(map(_one_line, dict.fromkeys(notes + failures + warnings)))


def _is_mixed(entries: Sequence[Entry]) -> bool:
    """Whether new entries stand among reference rows."""
    return len({entry.note is None for entry in entries}) > 1


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
