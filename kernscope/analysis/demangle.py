"""Demangle C++ names so that no name can take the interpreter down.

LLVM's demangler recurses once per level of nesting, and each back-reference can double its output. Names
that are short and have few back-references are safe. The others are demangled in a child process.
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pycxxfilt

from kernscope import limits

_SAFE_CHARS = 1000
_SAFE_REFERENCES = 14
_CHILD_BYTES = 256 << 20
_CHILD_SECONDS = 20
_MOST_FAILURES = 3
_CHILD = f"""
import os, sys
sys.path.append(sys.argv[1])
from pycxxfilt import itanium_demangle
names = sys.stdin.buffer.read().decode().split("\\n")
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    room, hard = {_CHILD_BYTES} + 4 * sum(map(sys.getsizeof, names)), resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (room if hard < 0 else min(room, hard), hard))
with open(1, "wb", buffering=0 if sys.argv[2] else 1 << 24) as out:
    for name in names:
        try:
            name = itanium_demangle(name) or name
        except ValueError:
            pass
        if len(name) > {limits.SIGNATURE_CHARS}:
            out.flush()
            os._exit(1)
        out.write(name.encode() + b"\\n")
os._exit(0)
"""


def demangle(symbols: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return each symbol demangled, or as it is if it is no C++ name; and the symbols that had to be given up."""
    with closing(Demangling(symbols)) as demangling:
        return demangling.result()


class Demangling:
    """Starts the child at once, so that the caller can do other work until it asks for the `result`."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self._symbols = symbols
        self._safe: list[int] = []
        self._risky: list[int] = []
        self._refused: list[str] = []
        for index, symbol in enumerate(symbols):
            if not symbol.startswith("_Z") or "\n" in symbol:
                continue
            if len(symbol) > limits.SYMBOL_CHARS:
                self._refused.append(symbol)
            else:
                (self._safe if _is_safe(symbol) else self._risky).append(index)
        self._child = self._start(name_by_name=False)

    def result(self) -> tuple[list[str], list[str]]:
        """Return what `demangle` does."""
        signatures = list(self._symbols)
        for index in self._safe:
            try:
                signatures[index] = pycxxfilt.itanium_demangle(signatures[index]) or signatures[index]
            except ValueError:
                continue
        # A first run buffers its output. After a failure, the runs write name by name, to show which one is to blame.
        for failures in range(_MOST_FAILURES + 1):
            if self._child is None:
                break
            done = _finished_by(self._child)
            for index, signature in zip(self._risky, done, strict=False):
                signatures[index] = signature
            del self._risky[: len(done)]
            if self._risky and failures:
                self._refused.append(self._symbols[self._risky.pop(0)])
            self._child = self._start(name_by_name=True) if failures < _MOST_FAILURES else None
        return signatures, self._refused + [self._symbols[index] for index in self._risky]

    def close(self) -> None:
        if self._child is not None:
            with self._child:
                self._child.kill()

    def _start(self, name_by_name: bool) -> subprocess.Popen[bytes] | None:
        if not self._risky:
            return None
        packages = str(Path(pycxxfilt.__file__).parent.parent)
        command = [sys.executable, "-I", "-S", "-c", _CHILD, packages, "yes" if name_by_name else ""]
        with tempfile.TemporaryFile() as names:  # a pipe would make us wait until the child has started
            names.write("\n".join(self._symbols[index] for index in self._risky).encode())
            names.seek(0)
            return subprocess.Popen(command, stdin=names, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _is_safe(symbol: str) -> bool:
    spare = _SAFE_REFERENCES - symbol.count("S") if len(symbol) <= _SAFE_CHARS else -1
    return spare >= 0 and symbol.count("T") + symbol.count("Dp") <= spare


def _finished_by(child: subprocess.Popen[bytes]) -> list[str]:
    """Return the signatures that the child wrote before it ended."""
    try:
        output = child.communicate(timeout=_CHILD_SECONDS)[0]
    except subprocess.TimeoutExpired:
        child.kill()
        output = child.communicate()[0]
    return output.decode(errors="replace").split("\n")[:-1]
