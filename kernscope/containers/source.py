"""An input file or buffer, and how to get at a code object in it again without mixing two builds."""

import io
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from kernscope.binary.span import SMALL, Span
from kernscope.containers.walk import Leaf, Route, Walk
from kernscope.errors import FileChangedError, FormatError

_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)  # a FIFO would wait for a writer


class Source:
    """A path or bytes."""

    __slots__ = ("_stamp", "data", "name", "path")

    def __init__(self, name: str, path: str = "", data: bytes | None = None) -> None:
        self.name = name  # as the user gave it
        self.path = path  # absolute, so that it survives a change of directory
        self.data = data
        self._stamp: tuple[int, ...] | None = None

    @contextmanager
    def open(self) -> Iterator[Span]:
        """Open it. This raises if it has changed since the first time, or changes while it is open."""
        if self.data is not None:
            yield Span.of(self.data)
            return
        descriptor = os.open(self.path, _FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise FormatError("is a pipe or a device, not a regular file")
            self._check(status)
            yield Span(io.BufferedReader(io.FileIO(descriptor, closefd=False)), 0, status.st_size)
            self._check(os.fstat(descriptor))
        finally:
            os.close(descriptor)

    def read_if_small(self) -> Span | None:
        """Return all of a small file. Anything else, and the reporting of any failure, is left to `open`."""
        if self.data is not None:
            return None
        try:
            descriptor = os.open(self.path, _FLAGS)
            try:
                status = os.fstat(descriptor)
                if status.st_size > SMALL or not stat.S_ISREG(status.st_mode):
                    return None
                self._check(status)
                data = os.read(descriptor, status.st_size)
                self._check(os.fstat(descriptor))
                return Span.of(data)
            finally:
                os.close(descriptor)
        except (OSError, FileChangedError):
            return None

    def _check(self, status: os.stat_result) -> None:
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        self._stamp = self._stamp or stamp
        if stamp != self._stamp:
            raise self._changed()

    def _changed(self) -> FileChangedError:
        return FileChangedError(f"{self.name} has changed since it was first read: load it again")

    def reopen(self, routes: Collection[Route]) -> Iterator[tuple[Route, bytes]]:
        """Yield the bytes at each of these routes, each checked against a change."""
        on_the_way = {route[:depth] for route in routes for depth in range(len(route) + 1)}
        missing = set(routes)
        try:
            with self.open() as span:
                for place, found in Walk(span, lambda place: place.route in on_the_way):
                    if isinstance(found, Leaf) and place.route in missing:
                        data = found.span.read(0, found.span.size, "the code object")
                        if isinstance(span.stream, io.BufferedReader):
                            self._check(os.fstat(span.stream.fileno()))
                        missing.remove(place.route)
                        yield place.route, data
        except FormatError as error:
            raise self._changed() from error
        except OSError as error:
            raise FileChangedError(f"{self.name} can no longer be read ({error.strerror}): load it again") from error
        if missing:
            raise self._changed()
