"""Turning the bytes of a text file into text, or refusing where that would be a guess.

Unicode in any form is read. So is Windows-1252, where it looks like Western text. Shift-JIS, GBK,
Big5 and EUC cannot be told apart in a few words, so they are refused.
"""

import codecs
import re

from koikoi_env.errors import KoiKoiError

NOT_UNICODE = (
    "the text is not UTF-8 (it may be Shift-JIS, GBK, Big5 or EUC): save the file as UTF-8"
)

# Those encodings write a character as a byte from 0x80 up, and then one from 0x40 up.
_LONE_MARK = re.compile(r"(?<![^\0-\x7f])[^\0-\x7f\ufffd](?![^\0-?])")
_TYPOGRAPHY = re.compile(r"“[ -~]{2,}”|‘[ -~]{2,}’|(?<=[A-Za-z])’(?=[a-z])|(?<=[=,:])\xa0")
_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ÿŠšŽžŒœ]+")
_BEFORE_COMMENT = re.compile(rb"""(?:[^#"']+|"[^"]*"?|'[^']*'?)*""")


def detect_encoding(head: bytes) -> str:
    """The codec for a text file that starts with these bytes. It strips any byte-order mark."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in head[:2]:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decoded(data: bytes) -> str:
    """A whole file, with plain newlines. Its `#` comments may be in any encoding."""
    encoding = detect_encoding(data)
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        if encoding != "utf-8-sig":
            raise KoiKoiError("the text is damaged or cut short: save the file as UTF-8") from None
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for number, line in enumerate(data.split(b"\n"), 1):
        if not line.isascii() and western(_BEFORE_COMMENT.findall(line)[0]) is None:
            raise KoiKoiError(f"line {number}: {NOT_UNICODE}")
    return data.decode("cp1252", "replace")


def western(data: bytes) -> str | None:
    """The bytes as Windows-1252, if all that is not ASCII is then accents and punctuation."""
    text = data.decode("cp1252", "replace")
    rest = _WORD.sub(_without_accents, _TYPOGRAPHY.sub(" ", _LONE_MARK.sub("e", text)))
    return text if rest.isascii() else None


def _without_accents(match: re.Match[str]) -> str:
    """A word in plain letters if it is spelt as Western words are, and otherwise as it stands."""
    word = match[0]
    plain = word.encode("ascii", "ignore").decode()
    is_western = 2 * len(plain) > len(word) and word[1:].islower() and word[-1].isascii()
    return plain if is_western else word
