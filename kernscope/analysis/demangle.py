"""Demangle C++ names so that no name can take the interpreter down.

LLVM's demangler recurses once per level of nesting, and each back-reference can double its output. Names
that are short and have few back-references are safe. If there is any other, all go to a child process.
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import pycxxfilt

from kernscope import limits

_SAFE_CHARS = 1000
_SAFE_REFERENCES = 14
_CHILD_BYTES = 256 << 20
_CHILD_SECONDS = 20
_MOST_FAILURES = 3
_CHILD = f"""
import sys
sys.path.append(sys.argv[1])
from pycxxfilt import itanium_demangle
names = sys.stdin.buffer.read().decode().split("\\n")
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    room, hard = {_CHILD_BYTES} + 4 * sum(map(sys.getsizeof, names)), resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (room if hard < 0 else min(room, hard), hard))
with open(1, "wb", buffering=0 if sys.argv[2] else 1 << 16) as out:
    for name in names:
        try:
            name = itanium_demangle(name) or name
        except ValueError:
            pass
        if len(name) > {limits.SIGNATURE_CHARS}:
            break
        out.write(name.encode() + b"\\n")
"""


def demangle(symbols: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return each symbol demangled, or as it is if it is no C++ name; and the symbols that had to be given up."""
    with closing(Demangling(symbols)) as demangling:
        return demangling.result()


class Demangling:
    """Starts the child at once, so that the caller can do other work until it asks for the `result`."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self._symbols = symbols
        mangled = [index for index, symbol in enumerate(symbols) if symbol.startswith("_Z") and "\n" not in symbol]
        self._waiting = [index for index in mangled if len(symbols[index]) <= limits.SYMBOL_CHARS]
        self._refused = [symbols[index] for index in mangled if len(symbols[index]) > limits.SYMBOL_CHARS]
        self._child = self._start(name_by_name=False)

    def result(self) -> tuple[list[str], list[str]]:
        """Return what `demangle` does."""
        signatures = list(self._symbols)
        # A first run buffers its output. After a failure, the runs write name by name, to show which one is to blame.
        for failures in range(_MOST_FAILURES + 1):
            if self._child is None:
                break
            done = self._child.signatures()
            for index, signature in zip(self._waiting, done, strict=False):
                signatures[index] = signature
            del self._waiting[: len(done)]
            if self._waiting and failures:
                self._refused.append(self._symbols[self._waiting.pop(0)])
            if failures < _MOST_FAILURES:
                self._child = self._start(name_by_name=True)
        for index in self._waiting:
            symbol = signatures[index]
            if self._child and not _is_safe(symbol):  # no child is needed where all that wait are safe
                self._refused.append(symbol)
                continue
            try:
                signatures[index] = pycxxfilt.itanium_demangle(symbol) or symbol
            except ValueError:
                continue
        return signatures, self._refused

    def close(self) -> None:
        if self._child is not None:
            self._child.close()

    def _start(self, name_by_name: bool) -> "_Child | None":
        waiting = [self._symbols[index] for index in self._waiting]
        return None if all(map(_is_safe, waiting)) else _Child(waiting, name_by_name)


class _Child:
    """It reads and writes files: with pipes, each of the two processes would wait for the other."""

    def __init__(self, symbols: list[str], name_by_name: bool) -> None:
        packages = str(Path(pycxxfilt.__file__).parent.parent)
        command = [sys.executable, "-I", "-S", "-c", _CHILD, packages, "yes" if name_by_name else ""]
        with tempfile.TemporaryFile() as names, ExitStack() as held:
            names.write("\n".join(symbols).encode())
            names.seek(0)
            self._output = held.enter_context(tempfile.TemporaryFile(buffering=1 << 16))
            self._process = subprocess.Popen(command, stdin=names, stdout=self._output, stderr=subprocess.PIPE)
            held.enter_context(self._process)
            held.callback(self._process.kill)
            self.close = held.pop_all().close

    def signatures(self) -> list[str]:
        """Wait for it to end, and return what it wrote until then."""
        with closing(self):
            try:
                self._process.communicate(timeout=_CHILD_SECONDS)  # unlike `wait`, this wakes as soon as stderr closes
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
            self._output.seek(0)
            return [line[:-1].decode(errors="replace") for line in self._output if line.endswith(b"\n")]


def _is_safe(symbol: str) -> bool:
    spare = _SAFE_REFERENCES - symbol.count("S") if len(symbol) <= _SAFE_CHARS else -1
    return spare >= 0 and symbol.count("T") + symbol.count("Dp") <= spare
