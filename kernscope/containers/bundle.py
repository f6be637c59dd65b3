"""Clang's offload bundles, plain and compressed, one after another as in `.hip_fatbin`.

Layouts are from clang's "Clang Offload Bundler" manual.
"""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache

from kernscope import limits
from kernscope.binary.span import Span
from kernscope.containers import compression
from kernscope.containers.member import Damage, Item, Member
from kernscope.errors import FormatError

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"
_COUNT = struct.Struct("<24xQ")
_ENTRY = struct.Struct("<3Q")  # offset, size, length of the id
_COMPRESSED = struct.Struct("<4xHH")  # version, method
_SIZES = {1: struct.Struct("<8xI8x"), 2: struct.Struct("<8xII8x"), 3: struct.Struct("<8xQQ8x")}  # [total,] plain
_METHODS = {0: (compression.open_zlib, compression.zlib_size), 1: (compression.open_zstd, compression.zstd_size)}
_LONGEST_ID = 4096


def recognise(head: bytes) -> bool:
    return head.startswith((MAGIC, COMPRESSED_MAGIC))


def members(span: Span) -> Iterator[Item]:
    """Walk by the size fields, as magic bytes also occur inside payloads; search only to get past damage."""
    at, number = _skip_zeros(span, 0), 0
    while at < span.size:
        try:
            found, end = read_one(span, at, number)
        except FormatError as error:
            yield Damage(f"bundle {number}, at offset {at:,}: {error}")
            at = next(span.find([MAGIC, COMPRESSED_MAGIC], at + 1), span.size)
        else:
            yield from found
            at = _skip_zeros(span, end)
            if any(member.offset + member.size > end for member in found):  # the true end is unknown
                at = next(span.find([MAGIC, COMPRESSED_MAGIC], end), span.size)
        number += 1


def read_one(span: Span, at: int, number: int) -> tuple[list[Member], int]:
    """Return the members of the bundle at an offset, and where it ends."""
    head = span.peek(at, len(MAGIC))
    if head == MAGIC:
        return _read_plain(span, at, number)
    if head.startswith(COMPRESSED_MAGIC):
        return _read_compressed(span, at, number)
    raise FormatError(f"expected an offload bundle, found bytes {head[:8].hex(' ')}")


def entry(entry_id: str, offset: int, size: int, number: int) -> Member:
    """Describe one entry. An id is like `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`, in old files with one dash."""
    return Member(entry_id, offset, size, None, 0, number, _target_of(entry_id), "amd" in entry_id)


@lru_cache(maxsize=256)
def _target_of(entry_id: str) -> str:
    target = re.search(r"-(gfx\w.*|amdgcnspirv)$", entry_id)
    return target[1] if target else ""


def _read_plain(span: Span, start: int, number: int) -> tuple[list[Member], int]:
    (count,) = span.unpack(_COUNT, start, "the bundle's header")
    limits.enforce(count, limits.BUNDLE_ENTRIES, "entries in the bundle")
    at, found = start + _COUNT.size, []
    for _ in range(count):
        offset, size, length = span.unpack(_ENTRY, at, "a bundle entry")
        limits.enforce(length, _LONGEST_ID, "characters in an entry's id")
        entry_id = span.read(at + _ENTRY.size, length, "an entry's id").decode(errors="replace")
        found.append(entry(entry_id, start + offset, size, number))
        at += _ENTRY.size + length
    ends = [member.offset + member.size for member in found]
    return [member for member in found if member.size], max([at, *(end for end in ends if end <= span.size)])


def _read_compressed(span: Span, start: int, number: int) -> tuple[list[Member], int]:
    version, method = span.unpack(_COMPRESSED, start, "the compressed bundle's header")
    if version not in _SIZES or method not in _METHODS:
        raise FormatError(f"unknown kind of compressed bundle: version {version}, method {method}")
    *total, plain = span.unpack(_SIZES[version], start, "the compressed bundle's header")
    unpack, measure = _METHODS[method]
    body = start + _SIZES[version].size
    size = start + total[0] - body if total else measure(span.part(body, span.size - body, "the stream"))
    span.part(body, size, "the compressed bundle")
    return [Member("", body, size, unpack, plain, bundle=number, is_code=True)], body + size


def _skip_zeros(span: Span, at: int) -> int:
    while chunk := span.peek(at, 8192):
        rest = chunk.lstrip(b"\0")
        at += len(chunk) - len(rest)
        if rest:
            break
    return at
