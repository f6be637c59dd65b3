"""Ten times the input, in each direction in which it can grow."""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import kernscope as ks
from benchmarks import Result, best_of
from tests.support import SAMPLES
from tests.support.builders import OBJECT, bundle
from tests.support.llvm import run as run_program

_GOAL = 12
_KERNEL = """
define amdgpu_kernel void @_Z4fillILi{0}EEvPi(ptr addrspace(1) %out) {{
  store i32 {0}, ptr addrspace(1) %out
  ret void
}}
"""


def _files(path: Path, number: int) -> None:
    path.mkdir()
    for index in range(number):
        (path / f"{index}.hsaco").write_bytes(OBJECT)


def _bundles(path: Path, number: int) -> None:
    path.write_bytes(bundle(OBJECT) * number)


def _compiled(kind: str) -> Callable[[Path, int], None]:
    def write(path: Path, number: int) -> None:
        source = "".join(map(_KERNEL.format, range(number)))
        run_program(
            "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", f"-filetype={kind}", "-o", path, input=source
        )

    return write


def _log(path: Path, number: int) -> None:
    path.write_text((SAMPLES / "text" / "remarks_llvm15.txt").read_text() * number)


_INPUTS = {
    "files": (_files, 1000),
    "bundles in one file": (_bundles, 1000),
    "kernels in one object": (_compiled("obj"), 1000),
    "kernels in one assembly file": (_compiled("asm"), 500),
    "copies of a build log": (_log, 500),
}


def _cost(path: Path) -> tuple[float, int]:
    """Return the time of a load, and the most memory that it allocated."""
    seconds = best_of(5, lambda: ks.load(path, progress=False))
    tracemalloc.start()
    ks.load(path, progress=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def run() -> Iterator[Result]:
    for what, (write, number) in _INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = Path(folder, "small"), Path(folder, "large")
            write(small, number)
            write(large, 10 * number)
            (seconds, peak), (long, high) = _cost(small), _cost(large)
        measured = f"{long / seconds:.1f}× the time ({long:.2f} s), {high / peak:.1f}× the memory"
        is_met = max(long / seconds, high / peak) <= _GOAL
        yield Result(f"{10 * number:,} {what}, against {number:,}", measured, f"at most {_GOAL}×", is_met)
