"""ROCm's kpack archives, and the marker in a library whose code was moved into them."""

import struct
from collections.abc import Iterator

import msgspec

from kernscope.binary.span import Span
from kernscope.containers import compression
from kernscope.containers.member import Damage, Item, Member, Reference
from kernscope.errors import FormatError

MAGIC = b"KPAK"
ARCH_PLACEHOLDER = "@GFXARCH@"
_HEADER = struct.Struct("<4xIQ")  # version, offset of the table
_U32 = struct.Struct("<I")


class _Entry(msgspec.Struct):
    ordinal: int
    original_size: int = -1


class _Blob(msgspec.Struct):
    offset: int
    size: int


class _Table(msgspec.Struct):
    toc: dict[str, dict[str, _Entry]]
    compression_scheme: str = "none"
    blobs: list[_Blob] = []
    zstd_offset: int = 0


class _Marker(msgspec.Struct):
    kernel_name: str
    kpack_search_paths: list[str]


def recognise(head: bytes) -> bool:
    return head.startswith(MAGIC)


def members(span: Span) -> Iterator[Item]:
    version, table_at = span.unpack(_HEADER, 0, "the kpack header")
    if version != 1:
        raise FormatError(f"unknown kpack version {version}")
    table = msgspec.msgpack.decode(span.read(table_at, span.size - table_at, "the kpack table"), type=_Table)
    if table.compression_scheme not in ("none", "zstd-per-kernel"):
        raise FormatError(f"unknown kpack compression {table.compression_scheme!r}")
    unpack = None if table.compression_scheme == "none" else compression.open_zstd
    blobs = list(_frames(span, table.zstd_offset)) if unpack else table.blobs
    for key, by_target in table.toc.items():
        for target, entry in by_target.items():
            if 0 <= entry.ordinal < len(blobs):
                blob = blobs[entry.ordinal]
                yield Member(target, blob.offset, blob.size, unpack, entry.original_size, key, target, is_code=True)
            else:
                yield Damage(f"{key} for {target} is item {entry.ordinal}, but there are only {len(blobs)}")


def _frames(span: Span, at: int) -> Iterator[_Blob]:
    (count,) = span.unpack(_U32, at, "the count of frames")
    at += _U32.size
    for _ in range(count):
        (size,) = span.unpack(_U32, at, "a frame's size")
        yield _Blob(at + _U32.size, size)
        at += _U32.size + size


def references(span: Span) -> Iterator[Item]:
    """Read the marker section of a split library."""
    marker = msgspec.msgpack.decode(span.read(0, span.size, "the kpack marker").rstrip(b"\0"), type=_Marker)
    yield Reference(marker.kernel_name, marker.kpack_search_paths)
