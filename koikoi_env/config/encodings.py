"""The bytes of a text file as text. Unicode is read in any of its forms, and nothing else is."""

import codecs
import io
import json

# Stands for bytes that are no character. Unlike U+FFFD, no valid file holds it.
BAD_BYTE = "\udcff"
NOT_UNICODE = "the text is not valid Unicode: save it as UTF-8"

codecs.register_error("koikoi.mark", lambda error: (BAD_BYTE, error.end))


def decoded(file: io.BufferedReader) -> io.TextIOWrapper:
    """The file as text with plain newlines. Its reader refuses each `BAD_BYTE` that matters."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "koikoi.mark")
