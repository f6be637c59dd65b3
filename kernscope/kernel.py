"""`Kernel`: one row of a Library in depth. Each method hands over to the layers below."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from kernscope.analysis import args, layout, occupancy, selection, summary
from kernscope.analysis.contents import Contents
from kernscope.errors import suggestion
from kernscope.report import Report

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes


class Kernel:
    """One kernel or shader of one code object. Get it from `Library.kernel`.

    Every column of `Library.kernels` is an attribute, such as `k.vgprs`; an unknown figure is `pd.NA`.
    """

    def __init__(self, contents: Contents, table: pd.DataFrame) -> None:
        self._contents, self._table = contents, table
        self.label = int(table.index[0])
        self._row = selection.row_of(table, self.label)

    @property
    def row(self) -> pd.Series:
        """Its row of `Library.kernels`."""
        return self._table.iloc[0]

    @property
    def args(self) -> pd.DataFrame:
        """Its rows of `Library.args`."""
        return args.table(self._contents, self._table)

    def launch(
        self, workgroup_size: Any = None, dynamic_lds_bytes: int | None = None, *, wave_size: int | None = None
    ) -> Kernel:
        """Return this kernel with occupancy worked out for a launch. See `Library.launch`."""
        return Kernel(self._contents, occupancy.launch(self._table, workgroup_size, dynamic_lds_bytes, wave_size))

    def summary(self) -> Report:
        """Return what deserves a look, and the main figures. A notebook shows this for a Kernel."""
        return summary.of_kernel(self._row)

    def layout(self) -> pd.DataFrame:
        """Return the kernarg segment in order, with every byte in exactly one row."""
        return layout.layout(self._contents.args_of(self.label), self._row["kernarg_bytes"])

    def plot_occupancy(self, *, ax: Any = None, title: bool = True) -> np.ndarray:
        """Draw waves against VGPRs, SGPRs, LDS and workgroup size. `ax` is four axes, or one to divide."""
        from kernscope.plots.occupancy import plot_occupancy

        return plot_occupancy(self._row, ax=ax, title=title)

    def plot_kernargs(self, *, ax: Any = None, title: bool = True) -> Axes:
        """Draw the kernarg segment as a map of bytes."""
        from kernscope.plots.kernargs import plot_kernargs

        return plot_kernargs(self.layout(), summary.kernel_title(self._row) if title else "", ax=ax)

    def __getattr__(self, name: str) -> Any:
        row = self.__dict__.get("_row", {})
        if name not in row:
            raise AttributeError(f"A Kernel has no {name!r}.{'' if name[0] == '_' else suggestion(name, dir(self))}")
        return pd.NA if row[name] is None else row[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._row]

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()
