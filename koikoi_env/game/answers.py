"""Reading a move from text, as a person types it or a language model replies.

Reasoning is ignored, and the last marked answer counts. Text that marks none must be one move and
nothing else, though it may start as "I will play" does.
"""

import re
import unicodedata
from collections.abc import Iterable

from koikoi_env.cards.typed_names import cards_matching
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.state import KOIKOI, STOP
from koikoi_env.errors import IllegalMoveError, KoiKoiError, shown
from koikoi_env.game.actions import action_name, checked_action, legal_in_words, refusal

_THINKING = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
# Tags, and the special tokens of models whose server leaves them in the reply.
_OPENS = rf"<{_THINKING}>|[\[◁]think[\]▷]|<\|(?:begin_of_|start_|open\|>|channel\|?>){_THINKING}"
_CLOSES = (
    rf"</{_THINKING}>|[\[◁]/think[\]▷]|<\|(?:end_(?:of_)?{_THINKING}\|>|close\|>think)"
    r"|<\|channel\|>final|<channel\|>|assistantfinal"
)
_REASONING = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL)
_ANSWER_TAG = r"\s*(?:final[ _]?)?answer\b[^<>]*>"
# What opens a marked answer, and what closes it.
_MARKS = {
    f"<{_ANSWER_TAG}": f"</{_ANSWER_TAG}",
    r"<\|begin_of_box\|>": r"<\|end_of_box\|>",
    r"\\boxed\s*\{(?:\\(?:text|math)\w*\{)?": "}",
    r"""["'](?:action|move|answer)["']\s*:\s*""": r"""}|,\s*["']\w*["']\s*:""",  # to the next key
    r"(?:\banswer ?:|\bfinal answer is\b:?|^[ #]*(?:action|move) ?:)\s*": f"\n|</{_ANSWER_TAG}",
    r"^[ #]*final answer[ \r]*\n\s*": "\n",  # a heading
}
# Markdown, and characters that do not show.
_EMPHASIS = re.compile(r"```[a-z]+\n(?!\s*`)|[*`\u200b\ufeff]+|__")
_ESCAPES = re.compile(r"\\(?=[<>/_])")
# Tags and special tokens, LaTeX's commands, brackets, and the bullet of a list.
_WRAPPING = re.compile(r"</?[a-z|][^<>]*>|<!\[cdata|\\[a-z]*|[<>()\[\]{}【】]|^- ")
_AROUND = " \t\r\n\"'$.,;!#_。“”‘’「」"
_LEAD_IN = re.compile(
    r"(?:(?:(?:my|the) (?:best )?)?(?:action|move|answer)(?: is\b)?\s*[:=]?\s*)?"
    r"(?:(?:i(?:['’]ll| will)?\s+|let['’]s\s+)?(?:(?:play|pick|take|choose)\s+)?)"
)
# What the view's text says after an action, which a model may copy with it.
_EFFECT = re.compile(r": (?:captures|stays on the field|be paid|play on for more)\b.*")
_NUMBERED = re.compile(r"(\d{1,9})(?:[\s:]+(.*))?", re.DOTALL)
_WORDS = dict.fromkeys(("stop", "shobu", "shoubu", "agari", "勝負", "あがり", "停止", "結束"), STOP)
_WORDS |= dict.fromkeys(
    ("koikoi", "call", "callkoikoi", "こいこい", "コイコイ", "來來", "繼續"), KOIKOI
)
_LONGEST_ANSWER = 200


def parsed_action(reply: object, legal: int, twins: Iterable[tuple[int, ...]]) -> int:
    """The one legal action that some text means. Of cards that are `twins`, any will do."""
    if not isinstance(reply, str):
        return checked_action(reply, legal)
    plain = (
        unicodedata.normalize("NFKC", reply).casefold().replace("&lt;", "<").replace("&gt;", ">")
    )
    answer = _answer_in(_EMPHASIS.sub(" ", _ESCAPES.sub("", plain))).strip()
    meant = _meanings(answer) if len(answer) <= _LONGEST_ANSWER else set()
    allowed = meant.intersection(unpack(legal))
    if len(allowed) == 1 or (allowed and any(allowed.issubset(group) for group in twins)):
        return min(allowed)
    if allowed:
        names = " or ".join(map(action_name, sorted(allowed)))
        raise IllegalMoveError(f"{shown(answer)} could be {names}: give the id or the code")
    if meant or not legal:
        raise IllegalMoveError(refusal(min(meant, default=reply), legal))
    raise IllegalMoveError(f"{shown(reply)} names no action; {legal_in_words(legal)}")


def _answer_in(reply: str) -> str:
    """The last marked answer outside the reasoning, or else all that is outside it."""
    # A chat template may open the reasoning itself, so that the reply only closes it.
    text: str = re.split(_CLOSES, _REASONING.sub("\n", reply))[-1]
    marks = [
        (found.end(), closing)
        for opening, closing in _MARKS.items()
        for found in re.finditer(opening, text, re.MULTILINE)
    ]
    if not marks:
        return text
    start, closing = max(marks)
    return re.split(closing, text[start:], maxsplit=1)[0]


def _meanings(answer: str) -> set[int]:
    text = _LEAD_IN.sub("", _WRAPPING.sub(" ", answer).strip(_AROUND), count=1)
    text = _EFFECT.sub("", text).strip(_AROUND)
    if numbered := _NUMBERED.fullmatch(text):  # "28", or "28 8.1 moon" as the view lists it
        number, name = int(numbered[1]), numbered[2]
        return {number} & _meanings(name) if name else {number}
    if (word := re.sub(r"[\s_-]", "", text)) in _WORDS:
        return {_WORDS[word]}
    try:
        return set(cards_matching(text))
    except KoiKoiError:
        return set()
