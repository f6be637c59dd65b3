"""Joining a trace of millions of calls, and `runs_on`, on librocsparse."""

import random
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd

import kernscope as ks
from benchmarks import Result, best_of
from tests.support import traces
from tests.support.real import real_files

CALLS = 2_000_000
KERNELS = 300
GRIDS = 20


def _ratio(work: str, ours: float, what: str, theirs: float, most: float) -> Result:
    measured = f"{ours * 1000:,.0f} ms; {what} {theirs * 1000:,.0f} ms: {ours / theirs:.2f}×"
    return Result(work, measured, f"at most {most:g}×", ours <= most * theirs)


def _total_csv(path: Path) -> pd.DataFrame:
    """What one would write by hand. It holds the whole trace in memory, and looks up no kernel."""
    calls = pd.read_csv(path)
    calls["ns"] = calls["End_Timestamp"] - calls["Start_Timestamp"]
    return calls.groupby(["Kernel_Name", *traces.SIZES.split()])["ns"].agg(["size", "sum"])


def _total_database(path: Path) -> pd.DataFrame:
    with closing(sqlite3.connect(path)) as database:
        calls = pd.read_sql("SELECT * FROM rocpd_kernel_dispatch", database)
    calls["ns"] = calls["end"] - calls["start"]
    return calls.groupby(["kernel_id", *traces.SIZES.lower().split()])["ns"].agg(["size", "sum"])


def run() -> Iterator[Result]:
    files = real_files("rocsparse")
    lib = ks.load(files)
    loading = best_of(2, lambda: ks.load(files))
    yield _ratio("`runs_on`, 777 code objects", best_of(5, lambda: lib.runs_on("RX 6600")), "loading", loading, 0.1)
    rounds = best_of(5, lambda: lib.launch(workgroups=10_000, gpu="MI250X"))
    yield _ratio("`launch(workgroups=, gpu=)`, 88,137 kernels", rounds, "loading", loading, 0.25)

    rng = random.Random(1)
    labels = rng.sample(lib.query("target == 'gfx90a:xnack-'").kernels.index.tolist(), KERNELS)
    seen = [traces.call_of(lib.kernel(label)) for label in labels]
    shapes = [call._replace(grid=(1024 * rng.randint(1, 9999), 1, 1)) for call in seen for _ in range(GRIDS)]
    calls = rng.choices(shapes, k=CALLS)
    with tempfile.TemporaryDirectory() as folder:
        text = traces.v3_csv(Path(folder, "kernel_trace.csv"), calls)
        database = traces.database(Path(folder, "results.db"), calls, [("gfx90a", "AMD Instinct MI250X", 110)])
        for kind, path, read in (("CSV", text, _total_csv), ("SQLite", database, _total_database)):
            work = f"`join_trace`, {CALLS:,} calls in {path.stat().st_size / 1e6:,.0f} MB of {kind}"
            ours = best_of(2, lambda path=path: lib.join_trace(path, gpu="MI250X"))
            yield _ratio(work, ours, "plain pandas totals", best_of(2, lambda p=path, read=read: read(p)), 1.25)
