"""A process's first load, and the whole process, against LLVM 22's own tools on the same files."""

import mmap
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks import Result, best_of
from tests.support import ROOT
from tests.support.real import FOR_BENCHMARKS, real_files

_ROUNDS = 5
_GOALS = {
    "rocsparse": 8,
    "cupy": 6,
    "onnxruntime": 6,
    "xla": 6,
    "tensorflow": 6,
    "aiter": 4,
    "rocrand": None,
    "jax": None,
}
_ROUNDS_OF = {"cupy": 15, "aiter": 15, "xla": 2}  # the shorter a run, the more the machine's noise shows
_WHOLE_PROCESS_GOAL = 3
_MOST_MIB = 300
_FIRST_LOAD = """
import sys, time, warnings
from kernscope import load
warnings.simplefilter("ignore")
start = time.perf_counter()
kernels = load(sys.argv[1:], progress=False).kernels
seconds = time.perf_counter() - start
with open("/proc/self/status") as status:
    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
print(seconds, peak / 1024, len(kernels))
"""
_WITHOUT_PYARROW = "import sys; sys.modules['pyarrow'] = None"  # as in a plain install: pandas imports it if it can


class Load(NamedTuple):
    seconds: float
    peak_mib: float
    kernels: float
    whole_seconds: float


def _figures(*arguments: str | Path) -> list[float]:
    return [float(word) for word in subprocess.check_output([sys.executable, *arguments], text=True).split()]


def first_load(*paths: Path) -> Load:
    """Load in a new process. Its imports count only in `whole_seconds`."""
    start = time.perf_counter()
    return Load(*_figures("-c", _FIRST_LOAD, *paths), time.perf_counter() - start)


def _peak_with_helper(files: list[Path], first: str = "") -> float:
    """Watch the memory of a load and of the process that names its kernels, in MiB, added up."""
    most = 0
    with subprocess.Popen([sys.executable, "-c", first + _FIRST_LOAD, *files], stdout=subprocess.PIPE) as load:
        while load.poll() is None:
            with suppress(OSError):  # a process has just ended
                children = Path(f"/proc/{load.pid}/task/{load.pid}/children").read_text().split()
                # Until it has started, a child shows its parent's command and memory.
                helpers = [child for child in children if b"naming" in Path(f"/proc/{child}/cmdline").read_bytes()]
                pages = [int(Path(f"/proc/{one}/statm").read_text().split()[1]) for one in (load.pid, *helpers)]
                most = max(most, sum(pages))
            time.sleep(0.001)
        own_peak = Load(*map(float, load.communicate()[0].split()), 0).peak_mib
    return max(most * mmap.PAGESIZE / 2**20, own_peak)


def _against_llvm(name: str, goal: int | None) -> Iterator[Result]:
    """The two take turns, and the best of each counts."""
    files = [path for path in real_files(name) if name != "jax" or b"CCOB" in path.read_bytes()]
    reference = ROOT / "tools" / "llvm_reference.py"
    turns = range(_ROUNDS_OF.get(name, _ROUNDS))
    rounds = [(first_load(*files), _figures(reference, *files, "--time")) for _ in turns]
    ours = Load(*map(min, zip(*(load for load, _ in rounds), strict=True)))
    llvm, llvm_mib = min(figures for _, figures in rounds)

    def faster(work: str, seconds: float, goal: int | None) -> Result:
        measured = f"{seconds:.2f} s against LLVM's {llvm:.2f} s: {llvm / seconds:.1f}×"
        return Result(work, measured, f"{goal}×" if goal else "", llvm / seconds >= (goal or 0))

    yield faster(f"First load of {name}, {ours.kernels:,.0f} kernels", ours.seconds, goal)
    if name == "rocsparse":
        yield faster("The same as a whole process, imports included", ours.whole_seconds, _WHOLE_PROCESS_GOAL)
    if goal:
        peak = max(_peak_with_helper(files), *(load.peak_mib for load, _ in rounds))
        plain = _peak_with_helper(files, _WITHOUT_PYARROW)
        measured = f"{peak:,.0f} MiB ({plain:,.0f} without pyarrow) against LLVM's {llvm_mib:,.0f} MiB"
        yield Result(
            f"Peak memory on {name}, Python and the helper included", measured, f"{_MOST_MIB} MiB", peak <= _MOST_MIB
        )


def _start_up() -> Iterator[Result]:
    def timed(*arguments: str) -> float:
        return best_of(_ROUNDS, lambda: subprocess.check_output([sys.executable, *arguments]))

    for work, arguments, package in (
        ("`kernscope --help`", ("-m", "kernscope", "--help"), "pandas"),
        ("`import kernscope`", ("-c", "import kernscope"), "matplotlib"),
    ):
        ours, other = timed(*arguments), timed("-c", f"import {package}")
        yield Result(work, f"{ours:.2f} s; importing {package} takes {other:.2f} s", "less than that", ours < other)


def run() -> Iterator[Result]:
    for name, goal in _GOALS.items():
        if real_files(name) or name not in FOR_BENCHMARKS:
            yield from _against_llvm(name, goal)
    yield from _start_up()
