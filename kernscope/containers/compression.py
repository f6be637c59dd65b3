"""Streams of plain bytes over compressed ones, and where a compressed stream ends."""

import io
import zlib
from typing import IO, Any

import numpy as np
import zstandard

from kernscope.binary.span import CHUNK, Span
from kernscope.errors import FormatError

ERRORS = (zlib.error, zstandard.ZstdError, EOFError)
_AT_ONCE = 32 << 20  # bytes: zstd is quickest when it has the whole frame


def open_zstd(span: Span) -> IO[bytes]:
    """Open one zstd frame. Clang compresses with long windows, so any window is allowed."""
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    return decompressor.stream_reader(span.open(), read_size=min(span.size + 1, _AT_ONCE))


def open_zlib(span: Span) -> IO[bytes]:
    """Open one zlib stream."""
    return io.BufferedReader(_Inflater(span))


def into_memory(stream: Any, most: int) -> tuple[memoryview, int]:
    """Read up to `most` bytes. Return a buffer, which numpy takes in large pages, and how much of it is filled."""
    plain, size = np.empty(most, np.uint8).data, 0
    # Given room for all of it, zstd needs no window of its own. The others would make a copy of that size.
    step = most if isinstance(stream, zstandard.ZstdDecompressionReader) else CHUNK
    while size < most and (count := stream.readinto(plain[size : size + step])):
        size += count
    return plain, size


class _Inflater(io.RawIOBase):
    def __init__(self, span: Span) -> None:
        self._span, self._zlib, self._fed = span, zlib.decompressobj(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        plain = b""
        while not plain and not self._zlib.eof:
            data = self._zlib.unconsumed_tail
            if not data:
                data = self._span.peek(self._fed, 1 << 16)
                self._fed += len(data)
            plain = self._zlib.decompress(data, len(buffer))
            if not data and not plain:
                raise EOFError("the stream is cut short")
        buffer[: len(plain)] = plain
        return len(plain)

    def consumed(self) -> int:
        return self._fed - len(self._zlib.unused_data)


def zlib_size(span: Span) -> int:
    """Return the length of the zlib stream that a span starts with."""
    inflater, buffer = _Inflater(span), bytearray(1 << 20)
    try:
        while inflater.readinto(buffer):
            pass
    except ERRORS as error:
        raise FormatError(f"cannot be decompressed: {error}") from error
    return inflater.consumed()


def zstd_size(span: Span) -> int:
    """Return the length of the zstd frame that a span starts with, from its block headers (RFC 8878, 3.1.1)."""
    head = span.peek(0, 18)
    try:
        at, checksum = zstandard.frame_header_size(head), zstandard.get_frame_parameters(head).has_checksum
    except ERRORS as error:
        raise FormatError(f"cannot be decompressed: {error}") from error
    while True:
        block = int.from_bytes(span.read(at, 3, "a zstd block"), "little")
        if block == 0:
            raise FormatError("the zstd stream is cut short")
        at += 3 + (1 if block >> 1 & 3 == 1 else block >> 3)  # a run-length block stores one byte
        if block & 1:
            return at + 4 * checksum
