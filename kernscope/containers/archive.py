"""Static archives, in the GNU, BSD and Windows dialects of `ar`."""

import re
import struct
from collections.abc import Iterator

from kernscope.binary.span import Span, c_string
from kernscope.containers.member import Item, Member
from kernscope.errors import FormatError

MAGIC = b"!<arch>\n"
_HEADER = struct.Struct("16s32x10s2s")  # name, size in decimal, end mark
_LONG_NAME = re.compile(rb"[^\n\0]{0,4096}")


def recognise(head: bytes) -> bool:
    return head.startswith(MAGIC)


def members(span: Span) -> Iterator[Item]:
    at, long_names = len(MAGIC), b""
    while at < span.size:
        name, digits, mark = span.unpack(_HEADER, at, "an archive member's header")
        if mark != b"`\n" or not digits.strip().isdigit():
            raise FormatError(f"the archive member's header at offset {at:,} is damaged")
        name, start, size = name.rstrip(), at + _HEADER.size, int(digits)
        at = start + size + size % 2
        if name == b"//":
            long_names = span.read(start, size, "the archive's names")
        elif name.startswith(b"#1/") and name[3:].isdigit():  # BSD: the name opens the data
            length = int(name[3:])
            yield Member(c_string(span.read(start, length, "a member's name")), start + length, size - length)
        elif name[1:].isdigit() and name.startswith(b"/") and (long := _LONG_NAME.match(long_names, int(name[1:]))):
            yield Member(c_string(long[0].rstrip(b"/")), start, size)
        elif not name.startswith(b"/"):  # the others are symbol indexes
            yield Member(c_string(name.rstrip(b"/")), start, size)
