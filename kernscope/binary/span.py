"""A range of a file that is read on demand. Nothing is mapped, so a file that shrinks is an error, not a crash."""

import io
import struct
from collections.abc import Iterator, Sequence
from typing import IO, Any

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
        """Yield every offset at which one of the needles occurs, in order."""
        overlap = max(map(len, needles)) - 1
        for base in range(start, self.size, CHUNK):
            chunk = self.peek(base, CHUNK + overlap)
            hits = []
            for needle in needles:
                at = chunk.find(needle)
                while 0 <= at < CHUNK:
                    hits.append(base + at)
                    at = chunk.find(needle, at + 1)
            yield from sorted(hits)

    def open(self) -> io.BufferedReader:
        """Return these bytes as a file, for libraries that want one."""
        return io.BufferedReader(_SpanFile(self))

    def _outside(self, offset: int, size: int, what: str) -> FormatError:
        return FormatError(
            f"cut short or damaged: {what} needs {size:,} bytes at offset {offset:,}, but there are only {self.size:,}"
        )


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
