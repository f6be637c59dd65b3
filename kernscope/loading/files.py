"""Turn what a user names into sources: paths, folders, globs, bytes, compiled Triton kernels, and lists of them."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from kernscope.analysis.contents import Problem
from kernscope.containers import triton
from kernscope.containers.source import Source
from kernscope.containers.walk import cause
from kernscope.errors import UsageError, suggestion

_CODE_SUFFIXES = (".hsaco", ".co", ".hipfb", ".kpack")
_MANY = 8  # named files in one folder
_MOST_LISTED = 10_000  # so that a few files of a huge folder stay quick


class Input(msgspec.Struct, gc=False):
    source: Source
    is_named: bool  # by the user, or with a code object's suffix: so it should hold GPU code
    launch: triton.Launch | None = None


class _Folder:
    """Where named files lie. Once many of them are here, one listing is quicker than a question about each."""

    def __init__(self, prefix: str) -> None:
        self._prefix, self._asked = prefix, 0
        self._regular: set[str] = set()

    @cached_property
    def real(self) -> str:
        return os.path.join(os.path.realpath(self._prefix), "")

    def type_of(self, name: str) -> int:
        if name in self._regular:
            return stat.S_IFREG
        self._asked += 1
        if self._asked == _MANY:
            with suppress(OSError), os.scandir(self._prefix or os.curdir) as listed:
                entries = islice(listed, _MOST_LISTED)
                self._regular = {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
        return stat.S_IFMT(os.lstat(self._prefix + name).st_mode)


class Inputs:
    """The files to read, in a fixed order, each once however many links lead to it."""

    def __init__(self, given: Any) -> None:
        self.inputs: list[Input] = []
        self.problems: list[Problem] = []
        self.names: list[str] = []  # of what was given, for messages
        self._seen: set[str] = set()
        self._folders: dict[str, _Folder] = {}
        self._add(given)

    def _add(self, given: Any) -> None:
        if isinstance(given, str):
            self._add_path(given)
        elif isinstance(given, os.PathLike):
            self._add_path(os.fsdecode(given))
        elif isinstance(given, Source):
            self.names.append(given.name)
            self.inputs.append(Input(given, True))
        elif isinstance(given, bytes | bytearray | memoryview):
            self._add_bytes("bytes", bytes(given))
        elif isinstance(getattr(given, "asm", None), Mapping) and hasattr(given, "metadata"):
            self._add_triton(given)
        elif hasattr(given, "read") and not isinstance(given, Mapping):
            data = given.read()
            self._add_bytes(str(getattr(given, "name", "stream")), data.encode() if isinstance(data, str) else data)
        elif isinstance(given, Iterable) and not isinstance(given, Mapping) and not hasattr(given, "columns"):
            for item in sorted(given, key=str) if isinstance(given, set | frozenset) else given:
                self._add(item)
        else:
            raise UsageError(
                f"load() takes a path, a folder, a glob, bytes or a list of those, not {type(given).__name__}."
            )

    def _add_bytes(self, kind: str, data: bytes, launch: triton.Launch | None = None) -> None:
        name = f"<{kind} {len(self.names) + 1}>" if self.names else f"<{kind}>"
        self.names.append(name)
        self.inputs.append(Input(Source(name, data=data), True, launch))

    def _add_triton(self, compiled: Any) -> None:
        if "hsaco" not in compiled.asm:
            raise UsageError("This Triton kernel has no hsaco: it was not compiled for an AMD GPU.")
        launch = triton.Launch(compiled.metadata.shared, compiled.metadata.num_warps)
        self._add_bytes(f"triton {compiled.metadata.name}", compiled.asm["hsaco"], launch)

    def _add_path(self, given: str) -> None:
        if "\n" in given and not os.path.lexists(given):  # pasted text
            self._add_bytes("text", given.encode(errors="replace"))
            return
        self.names.append(given)
        path = os.path.expanduser(given) if given.startswith("~") else given
        if "\0" in path:
            self.problems.append(Problem(printable_path(given), "", "no such file or folder"))
        elif not self._add_existing(path, is_named=True):
            is_pattern = glob.escape(path) != path
            matches = sorted(_expand(path)) if is_pattern else []
            for match in sorted(matches, key=os.path.islink):
                self._add_existing(match, is_named=False)
            if not matches:
                self.problems.append(
                    Problem(printable_path(given), "", "matches no file" if is_pattern else _missing(path))
                )

    def _add_existing(self, path: str, is_named: bool) -> bool:
        name = os.path.basename(path)
        above = path.removesuffix(name)
        folder = self._folders.get(above) or self._folders.setdefault(above, _Folder(above))
        try:
            mode = folder.type_of(name)
        except OSError:
            return False
        if mode != stat.S_IFREG and os.path.isdir(path):
            self._add_folder(path)
        elif mode == stat.S_IFLNK:
            if is_named or _is_file_link(path):
                self._add_file(path, os.path.realpath(path), is_named)
        elif is_named or mode == stat.S_IFREG:
            self._add_file(path, folder.real + name, is_named)
        return True

    def _add_file(self, name: str, real: str, is_named: bool) -> None:
        if real not in self._seen:
            self._seen.add(real)
            self.inputs.append(Input(Source(printable_path(name), real), is_named or name.endswith(_CODE_SUFFIXES)))

    def _add_folder(self, top: str) -> None:
        """Links come last, so that a file goes by its own name. A link to a folder above would lead out: skip it."""
        real_top = os.path.realpath(top)
        links: list[str] = []
        self._walk(top, real_top, links)
        for link in links:  # grows as it is walked
            real = os.path.realpath(link)
            if _is_file_link(link):
                self._add_file(link, real, False)
            elif os.path.isdir(real) and not real_top.startswith(os.path.join(real, "")):
                self._walk(link, real, links)

    def _walk(self, top: str, real_top: str, links: list[str]) -> None:
        stack = [(top, real_top)]
        while stack:
            folder, real = stack.pop()
            if real in self._seen:
                continue
            self._seen.add(real)
            try:
                with os.scandir(folder) as listed:
                    entries = sorted(listed, key=lambda entry: entry.name)
            except OSError as error:
                self.problems.append(Problem(printable_path(folder), "", cause(error)))
                continue
            prefix, below = os.path.join(real, ""), []
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    self._add_file(entry.path, prefix + entry.name, False)
                elif entry.is_symlink():
                    links.append(entry.path)
                elif entry.is_dir():
                    below.append((entry.path, prefix + entry.name))
            stack += reversed(below)


def _is_file_link(link: str) -> bool:
    """A link to a code object that is gone counts too, so that it is missed."""
    return os.path.isfile(link) or (link.endswith(_CODE_SUFFIXES) and not os.path.exists(link))


def _expand(pattern: str) -> Iterator[str]:
    """Match a glob. Unlike `glob`'s, this `**` does not follow links, which could loop."""
    top, stars, rest = pattern.partition(f"**{os.sep}")
    if not stars or os.path.basename(top):
        yield from glob.glob(pattern)
        return
    for start in glob.glob(top) if top else [os.curdir]:
        for folder, _, _ in os.walk(start):
            yield from _expand(os.path.join(glob.escape(folder if top else folder[2:]), rest))


def printable_path(path: str) -> str:
    """File names need not be valid UTF-8, but table cells must be."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _missing(path: str) -> str:
    folder, name = os.path.split(path)
    try:
        near = suggestion(name, os.listdir(folder or os.curdir))
    except OSError:
        near = ""
    return f"no such file or folder{'.' + near if near else ''}"
