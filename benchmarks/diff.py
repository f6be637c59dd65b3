"""Comparing and checking two builds of librocsparse, against the time that it takes to load one."""

from collections.abc import Iterator

import numpy as np

import kernscope as ks
from benchmarks import Result, best_of
from tests.support.real import real_files

_GOAL_SECONDS = 1


def _rebuilt(lib: ks.Library) -> ks.Library:
    """There is only one real build. This stand-in for a second changes nearly every kernel, and drops one in 50."""
    kernels, random = lib.kernels, np.random.default_rng(0)
    symbol = kernels["symbol"].cat.codes.to_numpy()
    for name in ("vgprs", "sgprs", "scratch_bytes", "code_bytes"):
        kernels[name] += random.integers(0, 40, symbol.max() + 1)[symbol]
    return ks.Library(lib._contents, kernels).launch()[symbol % 50 > 0]


def run() -> Iterator[Result]:
    files = real_files("rocsparse")
    old, again = ks.load(files), ks.load(files)
    load, new = best_of(3, lambda: ks.load(files)), _rebuilt(old)
    for name, work in {
        "Diff and summary of librocsparse against itself": lambda: ks.diff(old, again).summary(),
        "The same, with nearly every kernel changed": lambda: ks.diff(old, new).summary(),
        "Check of librocsparse against a limit and a baseline": lambda: ks.check(again, max_spills=99, baseline=old),
    }.items():
        seconds = best_of(3, work)
        measured = f"{seconds:.2f} s, {seconds / load:.2f} times one load's {load:.2f} s"
        yield Result(name, measured, f"under {_GOAL_SECONDS} s", seconds < _GOAL_SECONDS)
