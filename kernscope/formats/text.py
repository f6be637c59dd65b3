"""Text as people save it, and the choice of its reader.

A reader is a module with `MARKS`, of which one occurs in any text of its kind, and `read(text, wanted)`.
"""

import json
import re
from collections.abc import Sequence

from kernscope.binary.span import Span
from kernscope.formats import assembly, readelf, remarks
from kernscope.formats.records import CodeObject
from kernscope.hardware.targets import Target

READERS = (assembly, readelf, remarks)
_MARKS = tuple(dict.fromkeys(mark for reader in READERS for mark in reader.MARKS))
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# What CI systems put before each line: GitHub's job and step, a date and time, GitLab's stream; or Docker's step.
_STAMP = re.compile(
    r"\n(?:(?:[^\t\n]++\t[^\t\n]++\t)?\ufeff?"
    r"\[?(?:\d{4}-\d\d-\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?"
    r"(?: \d\d[OE])?|#\d+ \d+\.\d+) ?"
)


def recognise(head: bytes) -> bool:
    return b"\0" not in head or json.detect_encoding(head).startswith("utf-16")


def read(span: Span, head: bytes, wanted: Sequence[Target]) -> list[CodeObject]:
    encoding = json.detect_encoding(head)  # by the byte order mark
    if not _has_mark(span, encoding):
        return []
    text = span.read(0, span.size, "the text").decode(encoding, errors="replace")
    text = _COLOURS.sub("", re.sub(r"\r+\n?", "\n", text))
    text = _STAMP.sub("\n", f"\n{text}\n").replace("\xa0", " ")  # readers count on a line break before each line
    return [code for reader in READERS for code in reader.read(text, wanted)]


def _has_mark(span: Span, encoding: str) -> bool:
    """Most text in a folder is not ours: look before holding it in memory."""
    if encoding.startswith("utf-16"):
        marks = [mark.encode("utf-16-le")[:-1] for mark in _MARKS]  # without the last 0, it fits both byte orders
    elif b"\0" in span.peek(0, 1024):
        return False
    else:
        marks = [mark.encode() for mark in _MARKS]
    return next(span.find(marks), None) is not None
