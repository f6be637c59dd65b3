"""A range of a file that is read on demand. Nothing is mapped, so a file that shrinks is an error, not a crash."""

import io
import struct
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from kernscope import limits
from kernscope.errors import FormatError

CHUNK = 1 << 20
SMALL = 64 << 10  # bytes: one read of it all is quicker than several of its parts


class Span:
    """`size` bytes of a seekable file, or of bytes, from `start`. Offsets given to its methods count from there."""

    __slots__ = ("size", "start", "stream")

    def __init__(self, stream: IO[bytes] | bytes | memoryview, start: int, size: int) -> None:
        self.stream, self.start, self.size = stream, start, size

    @classmethod
    def of(cls, data: bytes) -> "Span":
        """Return a span over bytes in memory."""
        return cls(data, 0, len(data))

    def part(self, offset: int, size: int, what: str) -> "Span":
        """Return a narrower span; `what` names it in the error if it does not fit."""
        if offset < 0 or size < 0 or offset + size > self.size:
            raise self._outside(offset, size, what)
        return Span(self.stream, self.start + offset, size)

    def read(self, offset: int, size: int, what: str) -> bytes:
        """Return exactly `size` bytes."""
        if offset < 0 or size < 0 or offset + size > self.size:
            raise self._outside(offset, size, what)
        if size > limits.READ_BYTES:
            limits.enforce(size, limits.READ_BYTES, f"bytes in {what}")
        start = self.start + offset
        if isinstance(self.stream, bytes):
            return self.stream[start : start + size]
        if isinstance(self.stream, memoryview):
            return self.stream[start : start + size].tobytes()
        self.stream.seek(start)
        data = self.stream.read(size)
        if len(data) < size:
            raise FormatError(f"the file ended in {what}, at offset {offset + len(data):,}")
        return data

    def peek(self, offset: int, size: int) -> bytes:
        """Return up to `size` bytes: fewer at the end."""
        return self.read(offset, min(size, self.size - offset), "data") if offset < self.size else b""

    def unpack(self, layout: struct.Struct, offset: int, what: str) -> tuple[Any, ...]:
        """Return the fields of one fixed-size record."""
        return layout.unpack(self.read(offset, layout.size, what))

    def find(self, needles: Sequence[bytes], start: int = 0) -> Iterator[int]:
        """Yield every offset at which one of the needles occurs, in order. Each has 4 bytes or more."""
        overlap = max(map(len, needles)) - 1
        for base in range(start, self.size, CHUNK):
            chunk = self.peek(base, CHUNK + overlap)
            search = _find_each if len(chunk) <= SMALL else _sift
            yield from [base + at for at in sorted(search(chunk, tuple(needles))) if at < CHUNK]

    def open(self) -> io.BufferedReader:
        """Return these bytes as a file, for libraries that want one."""
        return io.BufferedReader(_SpanFile(self))

    def _outside(self, offset: int, size: int, what: str) -> FormatError:
        return FormatError(
            f"cut short or damaged: {what} needs {size:,} bytes at offset {offset:,}, but there are only {self.size:,}"
        )


def _find_each(data: bytes, needles: tuple[bytes, ...]) -> Iterator[int]:
    for needle in needles:
        at = -1
        while (at := data.find(needle, at + 1)) >= 0:
            yield at


def _sift(data: bytes, needles: tuple[bytes, ...]) -> Iterator[int]:
    """On much data, this is three times as quick. A needle's first or second pair of bytes lies at an even offset."""
    pairs = np.frombuffer(data, "<u2", len(data) // 2)
    is_likely = np.zeros(len(pairs), bool)
    for pair in {needle[at : at + 2] for needle in needles for at in (0, 1)}:
        is_likely |= pairs == int.from_bytes(pair, "little")
    even = 2 * is_likely.nonzero()[0]
    starts = np.concatenate([even, even - 1])
    starts = starts[(starts >= 0) & (starts < len(data) - 3)]
    words = np.ndarray(len(data) - 3, "<u4", data, strides=1)[starts]
    is_start = np.any([words == int.from_bytes(needle[:4], "little") for needle in needles], axis=0)
    return (at for at in starts[is_start].tolist() if data.startswith(needles, at))


class _SpanFile(io.RawIOBase):
    def __init__(self, span: Span) -> None:
        self._span, self._at = span, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._span.size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        data = self._span.peek(self._at, len(buffer))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def c_string(table: bytes, offset: int = 0) -> str:
    """Return the NUL-terminated string at an offset."""
    end = table.find(0, offset)
    return table[offset : end if end >= 0 else None].decode(errors="replace")
