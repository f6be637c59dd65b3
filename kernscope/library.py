"""`Library`: the tables of one load. Each method hands over to the layers below."""

from __future__ import annotations

import os
import sys
from collections import ChainMap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kernscope.analysis import args, descriptors, extraction, frames, functions, launches, runs_on, selection, summary
from kernscope.analysis.contents import Contents
from kernscope.columns import KERNELS
from kernscope.errors import UsageError
from kernscope.kernel import Kernel
from kernscope.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from kernscope.widgets.explorer import Explorer


class Library:
    """Kernels, with their arguments and code objects. Get one from `kernscope.load` or `kernscope.example`.

    It never changes: tables are handed out as copies, and selections are new Libraries that keep the row labels.
    """

    def __init__(self, contents: Contents, kernels: pd.DataFrame | None = None) -> None:
        self._contents, self._table = contents, kernels  # None: all the kernels, as loaded, and not built yet

    @property
    def kernels(self) -> pd.DataFrame:
        """One row per kernel or shader per code object."""
        return self._contents.build_kernels() if self._table is None else self._hand_out(self._table)

    @property
    def args(self) -> pd.DataFrame:
        """One row per argument. It is built anew each time, so keep it in a variable."""
        return args.table(self._contents, self._kernels)

    @property
    def code_objects(self) -> pd.DataFrame:
        """One row per code object; in a selection, those that its kernels come from."""
        return self._of_own_code_objects(self._contents.code_objects, self._contents.code_objects.index)

    @property
    def descriptors(self) -> pd.DataFrame:
        """One row per kernel that has a descriptor or an `amd_kernel_code_t`, with the same labels as `kernels`."""
        return self._hand_out(descriptors.table(self._contents, self._kernels))

    @property
    def functions(self) -> pd.DataFrame:
        """One row per function that is not a kernel."""
        table = functions.table(self._contents)
        return self._of_own_code_objects(table, table["code_object"])

    @property
    def lds_symbols(self) -> pd.DataFrame:
        """One row per piece of LDS that the linker has yet to place."""
        return self._of_own_code_objects(self._contents.lds_symbols, self._contents.lds_symbols["code_object"])

    @property
    def problems(self) -> pd.DataFrame:
        """One row for everything that the load skipped or found suspect."""
        return frames.hand_out(self._contents.problems)

    def query(self, expression: str) -> Library:
        """Select with an expression, as in `DataFrame.query`; `@name` is a variable of the caller.

        Examples
        --------
        >>> import kernscope as ks
        >>> len(ks.example("spills").query("vgpr_spills > 0 and arch == 'gfx942'"))
        1
        """
        caller = sys._getframe(1)
        return self[selection.by_expression(self._kernels, expression, ChainMap(caller.f_locals, caller.f_globals))]

    def __getitem__(self, mask: Any) -> Library:
        return Library(self._contents, self._kernels[selection.by_mask(self._kernels, mask)])

    def assign(self, **columns: Any) -> Library:
        """Add columns of your own, as in `DataFrame.assign`."""
        if taken := sorted(columns.keys() & KERNELS.keys()):
            raise UsageError(f"{taken[0]} is one of kernscope's columns: choose another name, or see launch().")
        return Library(self._contents, frames.hand_out(self._kernels).assign(**columns))

    def launch(
        self,
        workgroup_size: Any = None,
        dynamic_lds_bytes: Any = None,
        *,
        wave_size: int | None = None,
        workgroups: Any = None,
        gpu: str | None = None,
        compute_units: int | None = None,
    ) -> Library:
        """Return a Library with occupancy worked out for a launch.

        Parameters
        ----------
        workgroup_size
            Threads per workgroup: a number, a tuple (x, y, z), or a list or Series with one for each kernel.
        dynamic_lds_bytes
            LDS added at launch: a number, or one for each kernel.
        wave_size
            32 or 64, for kernels whose file does not record it.
        workgroups, gpu
            The grid, given like `workgroup_size`, and a product such as "MI300X". They add the columns `rounds`
            and `last_round_fill`, which are NA for kernels that are built for another GPU.
        compute_units
            For a partition, or for a `gpu` that is only a processor's name.

        Examples
        --------
        >>> import kernscope as ks
        >>> k = ks.example("gemm").launch(256, workgroups=3040, gpu="MI300X").kernel("gemm_naive", arch="gfx942")
        >>> k.resident_workgroups, k.rounds, k.last_round_fill
        (2432, 2, 0.25)
        """
        figures = (workgroup_size, dynamic_lds_bytes, wave_size, workgroups, gpu, compute_units)
        return Library(self._contents, launches.launch(self._kernels, *figures))

    def kernel(self, key: int | str | None = None, *, arch: str | None = None) -> Kernel:
        """Return the one kernel with this row label, symbol, name or part of a name. Several matches are listed."""
        return Kernel(self._contents, self._kernels.loc[[selection.find_one(self._kernels, key, arch)]])

    def summary(self, worst: int = 5) -> Report:
        """Return what deserves a look, and the `worst` kernels. A notebook shows this for a Library."""
        return summary.of_library(self._kernels, self.code_objects, self._contents.problems, worst)

    def runs_on(self, gpu: str) -> pd.DataFrame:
        """Return a row per bundle: whether it `loads` on a GPU, the code object chosen, and the `reason`.

        `gpu` is a product, a processor, or a target such as "gfx90a:xnack+". A selection answers for the whole
        bundles that its kernels come from.

        Examples
        --------
        >>> import kernscope as ks
        >>> ks.example("gemm").runs_on("Radeon 780M")[["loads", "override"]].values.tolist()
        [[False, '11.0.0']]
        """
        every, own, skipped = self._contents.code_objects, self.code_objects, self._contents.passed_over
        if not self._is_selection:
            return runs_on.table(every, gpu, self._contents.problems, skipped)
        if not len(self):
            raise UsageError("The selection holds no kernels, so there is nothing to load on a GPU.")
        whole = every.index.isin(own.index) | every["bundle"].isin(own["bundle"].dropna())
        return runs_on.table(every[whole], gpu, None, skipped)

    def join_trace(self, path: str | os.PathLike[str], *, gpu: str | None = None) -> pd.DataFrame:
        """Return `calls` and `total_ns` per kernel and launch shape, longest first, with that launch's occupancy.

        Parameters
        ----------
        path
            rocprofv3's SQLite output or `kernel_trace.csv`, or rocprof's `results.csv`.
        gpu
            The GPU that ran it, where the trace does not say. It picks among the library's targets, and a product
            adds `rounds` and `last_round_fill`.
        """
        from kernscope.analysis import traces

        return traces.join(self._kernels, path, gpu)

    def plot_trace(
        self, trace: str | os.PathLike[str] | pd.DataFrame, *, gpu: str | None = None, ax: Any = None
    ) -> Axes:
        """Draw time against occupancy, from a trace's path or from rows of `join_trace`."""
        from kernscope.plots.trace import plot_trace

        return plot_trace(trace if isinstance(trace, pd.DataFrame) else self.join_trace(trace, gpu=gpu), ax=ax)

    def plot_occupancy(self, *, ax: Any = None) -> Axes:
        """Draw how many kernels reach each occupancy on each processor, by limiter."""
        from kernscope.plots.overview import plot_overview

        return plot_overview(self._kernels, ax=ax)

    def plot_sizes(self, *, ax: Any = None) -> Axes:
        """Draw where the bytes go: by target and, for several files, by file."""
        from kernscope.plots.sizes import plot_sizes

        return plot_sizes(self.code_objects, ax=ax)

    def plot_sweep(self, parameter: str | None = None, *, ax: Any = None) -> np.ndarray:
        """Draw registers, spills and occupancy against a macro of `kernscope.sweep`, or any column of your own."""
        from kernscope.plots.sweep import plot_sweep

        return plot_sweep(self._kernels, parameter, ax=ax)

    def extract(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the code objects into a folder, for other tools, and return their paths. No file is overwritten."""
        return extraction.extract(self._contents, self.code_objects, Path(folder))

    def explore(self) -> Explorer:
        """Return the explorer: search, filter, sort, and see each kernel's pictures."""
        from kernscope.widgets.explorer import Explorer

        return Explorer(self)

    def __len__(self) -> int:
        return len(self._contents.layout_of if self._table is None else self._table)

    def __iter__(self) -> Iterator[Kernel]:
        return (Kernel(self._contents, self._kernels.iloc[[position]]) for position in range(len(self)))

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    @property
    def _kernels(self) -> pd.DataFrame:
        if self._table is None:
            self._table = self._contents.build_kernels()
        return self._table

    @property
    def _is_selection(self) -> bool:
        return len(self) < len(self._contents.layout_of)

    def _hand_out(self, table: pd.DataFrame) -> pd.DataFrame:
        return frames.hand_out(frames.without_unused_categories(table) if self._is_selection else table)

    def _of_own_code_objects(self, table: pd.DataFrame, code_object: Any) -> pd.DataFrame:
        if self._is_selection:
            table = table[np.isin(code_object, self._kernels["code_object"].unique())]
        return self._hand_out(table)
