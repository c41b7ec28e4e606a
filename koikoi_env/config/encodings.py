"""The bytes of a text file as text. For a file that is not UTF-8, chardet names the encoding."""

import logging
from functools import cache

# Unicode, and what editors save in English, Japanese and Chinese.
_ENCODINGS = (
    "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp932", "euc_jp", "gb18030", "big5",
)  # fmt: skip


def detect_encoding(data: bytes) -> str:
    if b"\0" not in data and data.decode(errors="ignore").encode() == data:
        return "utf-8-sig"
    import chardet  # It takes a fifth of a second to start.

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))
    return (found["encoding"] or "utf-8-sig").lower()


def decoded(data: bytes, source: str) -> str:
    """The text, with plain newlines. A few words leave an encoding in doubt, so it is reported."""
    encoding = detect_encoding(data)
    if not encoding.startswith("utf"):
        _report(source, encoding)
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


@cache
def _report(source: str, encoding: str) -> None:
    logging.getLogger("koikoi").warning(
        "%s is read as %s: if any of its text comes out wrong, save it as UTF-8", source, encoding
    )
