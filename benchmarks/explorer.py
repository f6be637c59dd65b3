"""The explorer's answers on librocsparse, in Python, against the time that the load takes."""

import time
from collections.abc import Iterator

import kernscope as ks
from benchmarks import Result, best_of
from tests.support.real import real_files

_GOAL = 0.25  # of the load's time
_ACTIONS = {
    "search": ("search", "csrmv double"),
    "sort by a figure": ("sort_by", "vgprs"),
    "sort by name": ("sort_by", "name"),
    "filter": ("arch", "gfx90a"),
    "page": ("page", 500),
}


def _first_time(lib: ks.Library, control: str, value: object) -> float:
    """Time a fresh explorer, which has kept no search index and no order."""
    explorer = lib.explore()
    start = time.perf_counter()
    setattr(explorer, control, value)
    return time.perf_counter() - start


def run() -> Iterator[Result]:
    files = real_files("rocsparse")
    lib, load = ks.load(files), best_of(3, lambda: ks.load(files))

    def result(work: str, seconds: float, goal: float) -> Result:
        measured = f"{seconds * 1000:,.0f} ms, {seconds / load:.2f} of the load's {load * 1000:,.0f} ms"
        return Result(f"Explorer on librocsparse: {work}", measured, f"at most {goal:g} of it", seconds <= goal * load)

    yield result("open, with all pictures", best_of(3, lib.explore), 1)
    for work, action in _ACTIONS.items():
        yield result(work, min(_first_time(lib, *action) for _ in range(3)), _GOAL)
