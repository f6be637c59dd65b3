"""Benchmarks. Each is a module whose `run()` yields Results: ratios of two times taken in the same run."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Result(NamedTuple):
    work: str
    measured: str  # both figures, and their ratio
    goal: str
    met: bool


def best_of(runs: int, work: Callable[[], object]) -> float:
    """Return the shortest time in seconds, which is the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
