"""Demangle C++ names so that no name can take the interpreter down.

LLVM's demangler recurses once per level of nesting, and each back-reference can double its output. Names
that are short and have few back-references are safe. The others are demangled in a child process.
"""

import subprocess
import sys
from collections.abc import Sequence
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
with open(1, "wb", buffering=0 if sys.argv[2] else 1 << 16) as out:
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
    signatures, risky, refused = list(symbols), [], []
    for index, symbol in enumerate(symbols):
        if not symbol.startswith("_Z") or "\n" in symbol:
            continue
        if len(symbol) > limits.SYMBOL_CHARS:
            refused.append(symbol)
        elif len(symbol) > _SAFE_CHARS or symbol.count("S") + symbol.count("T") + symbol.count("Dp") > _SAFE_REFERENCES:
            risky.append(index)
        else:
            try:
                signatures[index] = pycxxfilt.itanium_demangle(symbol) or symbol
            except ValueError:
                continue
    # A first run buffers its output. After a failure, the runs write name by name, to show which one is to blame.
    for failures in range(_MOST_FAILURES + 1):
        if not risky:
            break
        done = _in_child([symbols[index] for index in risky], name_by_name=failures > 0)
        for index, signature in zip(risky, done, strict=False):
            signatures[index] = signature
        risky = risky[len(done) :]
        if risky and failures:
            refused.append(symbols[risky.pop(0)])
    return signatures, refused + [symbols[index] for index in risky]


def _in_child(symbols: list[str], name_by_name: bool) -> list[str]:
    """Return the signatures that the child finished."""
    packages = str(Path(pycxxfilt.__file__).parent.parent)
    command = [sys.executable, "-I", "-S", "-c", _CHILD, packages, "yes" if name_by_name else ""]
    try:
        output = subprocess.run(
            command, input="\n".join(symbols).encode(), capture_output=True, timeout=_CHILD_SECONDS
        ).stdout
    except subprocess.TimeoutExpired as expired:
        output = expired.stdout or b""
    return output.decode(errors="replace").split("\n")[:-1]
