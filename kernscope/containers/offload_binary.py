"""LLVM's offload binaries, one after another as in `.llvm.offloading`. Layouts are from llvm/Object/OffloadBinary.h."""

import struct
from collections.abc import Iterator

from kernscope import limits
from kernscope.binary.span import Span, c_string
from kernscope.containers.member import Item, Member
from kernscope.errors import FormatError

MAGIC = b"\x10\xff\x10\xad"
_HEADER = struct.Struct("<4sI3Q")  # magic, version, size, offset of the entries, their size (v1) or count (v2)
_ENTRY = struct.Struct("<8x4Q")  # offset and count of its strings, offset and size of its image
_STRING = {1: struct.Struct("<2Q"), 2: struct.Struct("<2Q8x")}  # offsets of key and value
_MOST_STRINGS = 64


def recognise(head: bytes) -> bool:
    return head.startswith(MAGIC)


def members(span: Span) -> Iterator[Item]:
    """Each binary holds one target, so a translation unit ends where a target repeats."""
    at, unit = 0, 0
    seen: set[str] = set()
    while at < span.size:
        magic, version, size, entries, count = span.unpack(_HEADER, at, "an offload binary's header")
        if magic != MAGIC or version not in _STRING or size < _HEADER.size:
            raise FormatError(f"expected an offload binary of version 1 or 2 at offset {at:,}")
        binary = span.part(at, size, "the offload binary")
        count = 1 if version == 1 else count
        limits.enforce(count, limits.BUNDLE_ENTRIES, "entries in the offload binary")
        for number in range(count):
            strings_at, strings, offset, image_size = binary.unpack(_ENTRY, entries + number * _ENTRY.size, "an entry")
            named = _read_strings(binary, _STRING[version], strings_at, strings)
            triple, arch = named.get("triple", ""), named.get("arch", "")
            name = f"{triple}--{arch}"
            if name in seen:
                unit, seen = unit + 1, set()
            seen.add(name)
            yield Member(name, at + offset, image_size, bundle=unit, target=arch, is_code="amd" in triple)
        at = next(span.find([MAGIC], at + size), span.size) if span.peek(at + size, 1) == b"\0" else at + size


def _read_strings(binary: Span, layout: struct.Struct, at: int, count: int) -> dict[str, str]:
    limits.enforce(count, _MOST_STRINGS, "strings of an entry")
    pairs = layout.iter_unpack(binary.read(at, count * layout.size, "an entry's strings"))
    return {c_string(binary.peek(key, 256)): c_string(binary.peek(value, 256)) for key, value in pairs}
