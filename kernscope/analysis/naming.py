"""Turn symbols into signatures and display names, so that no symbol can take the interpreter down.

LLVM's demangler recurses once per level of nesting, and each back-reference can double its output. Symbols that are
short and have few back-references are safe. If there is any other, all go to a helper process. So do the symbols
of a large library, as soon as they are found: the helper then names them while the rest is being read.
"""

import signal
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import filterfalse
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread
from typing import NamedTuple

import pycxxfilt

from kernscope import limits
from kernscope.analysis.names import display_names
from kernscope.analysis.naming_helper import demangled, pack, unpack

NAME_COLUMNS = ("signature", "base_name", "name")
_SAFE_CHARS = 1000
_SAFE_REFERENCES = 14
_MANY_CHARS = 200_000  # of C++ symbols: naming these takes about as long as the helper's imports
_AT_ONCE = 256  # symbols in a request
_HELPER_SECONDS = 20
_MOST_FAILURES = 3


class Names(NamedTuple):
    """Each of `NAME_COLUMNS` has an item for each symbol."""

    signature: list[str]
    base_name: list[str]
    name: list[str]
    refused: list[str]  # the symbols that had to be left mangled


def names_of(symbols: Sequence[str]) -> Names:
    """Name these distinct symbols."""
    with closing(Naming()) as naming:
        naming.ask(symbols)
        return naming.answer()


class Naming:
    """The steps of `names_of`, between which the caller can do other work."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}  # of all symbols heard of, from 0
        self._chars = 0
        self._ahead = 0  # symbols that the helper has worked ahead on
        self._asked: tuple[int, ...] = ()
        self._helper: _Helper | None = None

    def expect(self, symbols: Iterable[str], is_lull: bool = False) -> None:
        """Take note of symbols that will probably be asked for. In a lull, the helper works ahead."""
        new = dict.fromkeys(filterfalse(self._numbers.__contains__, symbols))
        self._numbers.update(zip(new, range(len(self._numbers), len(self._numbers) + len(new)), strict=True))
        if self._helper:
            self._helper.send(list(new))
            if is_lull and len(self._numbers) >= 2 * self._ahead:  # later symbols can undo that work, so not often
                self._ahead = len(self._numbers)
                self._helper.work_ahead()
            return
        self._chars += sum(len(symbol) for symbol in new if symbol.startswith("_Z"))
        if self._chars > _MANY_CHARS:
            with suppress(OSError, RuntimeError):  # no process, or no thread: this one only saves time
                self._start(with_names=True)

    def ask(self, symbols: Sequence[str]) -> None:
        """Say, once, which distinct symbols are to be named. Display names depend on the whole set."""
        self.expect(symbols)
        self._asked = tuple(map(self._numbers.__getitem__, symbols))
        if not self._helper and not all(map(_is_safe, self._numbers)):
            self._start(with_names=False)
        if self._helper:
            self._helper.end(self._asked)

    def answer(self) -> Names:
        symbols = list(self._numbers)
        signatures, names = self._helper.answers() if self._helper else (list(map(demangled, symbols)), None)
        refused = [symbol for symbol in symbols if len(symbol) > limits.SYMBOL_CHARS and symbol.startswith("_Z")]
        refused += _complete(signatures, symbols)
        chosen = [signatures[number] for number in self._asked]
        base_names, shown = names or display_names(chosen)
        return Names(chosen, base_names, shown, refused)

    def close(self) -> None:
        if self._helper:
            self._helper.close()

    def _start(self, with_names: bool) -> None:
        self._helper = _Helper(with_names)
        self._helper.send(list(self._numbers))


def _complete(signatures: list[str], symbols: list[str]) -> list[str]:
    """Add the signatures that no helper has given, and return the symbols that had to be given up."""
    refused = []
    for _ in range(_MOST_FAILURES):
        if all(map(_is_safe, symbols[len(signatures) :])):
            break
        with closing(_Helper(with_names=False)) as helper:  # one at a time, to show which is to blame
            helper.send(symbols[len(signatures) :], at_once=1)
            helper.end(())
            signatures += helper.answers()[0]
        culprit = symbols[len(signatures) : len(signatures) + 1]
        signatures += culprit
        refused += culprit
    for symbol in symbols[len(signatures) :]:
        if _is_safe(symbol):
            signatures.append(demangled(symbol))
        else:
            signatures.append(symbol)
            refused.append(symbol)
    return refused


def _is_safe(symbol: str) -> bool:
    if not symbol.startswith("_Z"):
        return True
    spare = _SAFE_REFERENCES - symbol.count("S") if len(symbol) <= _SAFE_CHARS else -1
    return spare >= 0 and symbol.count("T") + symbol.count("Dp") <= spare


class _Helper:
    """A thread writes to it, and it answers into a file: so neither process waits for the other."""

    def __init__(self, with_names: bool) -> None:
        here = Path(__file__)
        folders = here.parents[2], Path(pycxxfilt.__file__).parents[1], here.parent
        settings = limits.SYMBOL_CHARS, limits.SIGNATURE_CHARS, with_names
        program = f"import sys; sys.path += sys.argv[1:]; import naming_helper; naming_helper.serve{settings}"
        self._requests: SimpleQueue[bytes | None] = SimpleQueue()
        self._thread = Thread(target=self._feed, daemon=True)
        with ExitStack() as held:
            self._output = held.enter_context(tempfile.TemporaryFile())
            command = [sys.executable, "-I", "-S", "-c", program, *map(str, folders)]
            self._process = Popen(command, stdin=PIPE, stdout=self._output, stderr=DEVNULL)
            held.enter_context(self._process)
            held.callback(self._stop)
            self._thread.start()
            self.close = held.pop_all().close

    def send(self, symbols: list[str], at_once: int = _AT_ONCE) -> None:
        if symbols:
            self._requests.put(b"".join([pack(symbols[at : at + at_once]) for at in range(0, len(symbols), at_once)]))

    def work_ahead(self) -> None:
        self._requests.put(pack([]))

    def end(self, asked: tuple[int, ...]) -> None:
        self._requests.put(pack(asked))
        self._requests.put(None)

    def answers(self) -> tuple[list[str], tuple[list[str], list[str]] | None]:
        """Wait for it to end. Return the signatures that it gave until then, and the names if it got that far."""
        self._thread.join(_HELPER_SECONDS)
        self._stop()
        self._output.seek(0)
        signatures: list[str] = []
        while isinstance(answer := unpack(self._output), list):
            signatures += answer
        return signatures, answer

    def _stop(self) -> None:
        self._process.kill()
        self._requests.put(None)
        if self._thread.is_alive():
            self._thread.join()

    def _feed(self) -> None:
        """Write the requests, and wait for the end. If the helper dies early, `answers` shows how far it got."""
        if sys.platform != "win32":  # a program may have made this signal fatal
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        assert self._process.stdin
        with suppress(OSError, ValueError), self._process.stdin as pipe:  # ValueError: Ctrl-C has closed it
            for data in iter(self._requests.get, None):
                pipe.write(data)
                pipe.flush()
        self._process.wait()
