"""The program of the helper process that `naming` starts. It stands alone, to start quickly.

It reads lists of symbols, and answers each with their signatures. An empty list tells it to work ahead on display
names. A tuple ends the input: it picks symbols by their numbers, and is answered with their display names.
"""

import gc
import marshal
import os
import sys

from pycxxfilt import itanium_demangle

TYPE_CHECKING = False  # importing `typing` would double the time to start
if TYPE_CHECKING:
    from typing import IO, Any

_ROOM_BYTES = 64 << 20  # for the demangler


def pack(message: "Any") -> bytes:
    """Return a message as it is sent. The outer layer lets `unpack` take it with one read."""
    return marshal.dumps(marshal.dumps(message))


def unpack(stream: "IO[bytes]") -> "Any":
    """Return the next message, or None if no whole one is left."""
    try:
        return marshal.loads(marshal.load(stream))
    except EOFError:
        return None


def demangled(symbol: str) -> str:
    """Run LLVM's demangler, unguarded. What is no C++ name stays as it is."""
    try:
        return (symbol.startswith("_Z") and itanium_demangle(symbol)) or symbol
    except ValueError:
        return symbol


def _limit_growth(room: int | None) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        most = hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if room is not None:
            with open("/proc/self/statm", "rb") as sizes:
                most = int(sizes.read().split()[0]) * resource.getpagesize() + room
        resource.setrlimit(resource.RLIMIT_AS, (most if hard < 0 else min(most, hard), hard))


def serve(longest_symbol: int, longest_signature: int, with_names: bool) -> None:
    gc.disable()
    if with_names:
        from kernscope.analysis.names import Shortened, names_from, shorten
        from kernscope.analysis.signatures import Parts, parse
    parts: list[Parts] = []
    known: Shortened = {}
    while isinstance(request := unpack(sys.stdin.buffer), list):
        if not request:
            shorten(parts, known)
            continue
        _limit_growth(_ROOM_BYTES)
        signatures = [demangled(symbol) if len(symbol) <= longest_symbol else symbol for symbol in request]
        _limit_growth(None)
        if max(map(len, signatures)) > longest_signature:
            return
        _answer(signatures)
        if with_names:
            for part in map(parse, signatures):  # shared arguments take less memory, and less time at the end
                part.template_args[:] = map(sys.intern, part.template_args)
                parts.append(part)
    if with_names and request:
        _answer(names_from([parts[number] for number in request], known))
    os._exit(0)  # without freeing the parts one by one


def _answer(message: object) -> None:
    sys.stdout.buffer.write(pack(message))
    sys.stdout.buffer.flush()
