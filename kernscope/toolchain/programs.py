"""Find a clang or an llvm-objdump that knows the processors at hand, and run it. No shell is involved."""

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from kernscope.errors import ToolError
from kernscope.text import listing

TRIPLE = "amdgcn-amd-amdhsa"
HOW_TO_INSTALL = (
    "Get LLVM with `conda install -c conda-forge clangxx lld llvm-tools`, "
    "`apt install clang-19 lld-19 llvm-19` (or newer) or `brew install llvm lld`, or install ROCm."
)
_FOLDERS = ("/opt/rocm/llvm/bin", "/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin")


class Tool(NamedTuple):
    """A kind of program."""

    names: tuple[str, ...]
    setting: str  # the environment variable that names the one to use
    list_processors: tuple[str, ...]
    oldest: int  # major version


# The HIP header uses builtins that came with clang 17.
CLANG = Tool(
    ("clang", "amdclang"), "KERNSCOPE_CLANG", (f"--target={TRIPLE}", "-nogpulib", "--print-supported-cpus"), 17
)
OBJDUMP = Tool(("llvm-objdump",), "KERNSCOPE_OBJDUMP", (f"--triple={TRIPLE}", "--mcpu=help"), 15)


class Program(NamedTuple):
    """One installed program."""

    path: str
    version: str
    processors: frozenset[str]


def find(tool: Tool, archs: Sequence[str]) -> Program:
    """Return the first program that knows all these processors. The error says what is wrong with each other."""
    name, named = tool.names[0], os.environ.get(tool.setting)
    faults = []
    for path in _named(tool, named) if named else _installed(tool):
        program = _probe(tool, path, os.stat(path).st_mtime_ns)
        lacking = [arch for arch in archs if arch not in program.processors]
        if not program.processors:
            faults.append(f"{path} has no AMD GPU target, or is older than LLVM {tool.oldest}.")
        elif lacking:
            faults.append(f"{path} is version {program.version}, which does not know {listing(lacking)}.")
        else:
            return program
    if named:
        raise ToolError(f"{faults[0]} {tool.setting} names it: set that to another {name}, or unset it.")
    problem = f"Found no {name} for {listing(archs)}." if faults else f"This needs {name}, and there is none."
    raise ToolError(" ".join([problem, *faults, HOW_TO_INSTALL, f"To use one that is elsewhere, set {tool.setting}."]))


def run(path: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, and return its status and output."""
    try:
        return subprocess.run(
            [path, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"Cannot run {path}: {error}.") from error


def _named(tool: Tool, named: str) -> list[str]:
    if path := shutil.which(os.path.expanduser(named)):
        return [path]
    raise ToolError(f"{tool.setting} names {named!r}, which is no program. {HOW_TO_INSTALL}")


def _installed(tool: Tool) -> Iterator[str]:
    """Yield each program once: ROCM_PATH's, this environment's, ROCm's, PATH's, and last Debian's, newest first."""
    rocm = os.environ.get("ROCM_PATH")
    on_path = [folder for folder in os.get_exec_path() if folder]
    first = [os.path.join(rocm, "llvm", "bin")] if rocm else []
    folders = [*first, os.path.join(sys.prefix, "bin"), _FOLDERS[0], *on_path, *_FOLDERS[1:]]
    plain = [os.path.join(folder, name) for folder in folders for name in tool.names]
    versioned = [
        path
        for folder in on_path
        for path in glob.glob(os.path.join(glob.escape(folder), f"{tool.names[0]}-[0-9][0-9]"))
    ]
    seen = set()
    for candidate in [*plain, *sorted(versioned, key=lambda path: path[-2:], reverse=True)]:
        if (path := shutil.which(candidate)) and (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            yield path


@cache
def _probe(tool: Tool, path: str, _modified: int) -> Program:
    """Ask a program what it is. One that is too old, or that does not start, knows no processor."""
    try:
        version = re.search(r"version ((\d+)[.\d]*)", run(path, ["--version"]).stdout)
    except ToolError:
        version = None
    if version is None or int(version[2]) < tool.oldest:
        return Program(path, "", frozenset())
    answer = run(path, tool.list_processors)
    return Program(path, version[1], frozenset(re.findall(r"^\s+(gfx[\w-]+)", answer.stdout + answer.stderr, re.M)))
