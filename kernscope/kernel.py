"""`Kernel`: one row of a Library in depth. Each method hands over to the layers below."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from kernscope.analysis import args, descriptors, kernargs, launches, layout, selection, summary
from kernscope.analysis.contents import Contents
from kernscope.errors import UsageError, suggestion
from kernscope.report import Report

if TYPE_CHECKING:
    import ctypes
    from collections.abc import Iterable

    import numpy as np
    from matplotlib.axes import Axes

    from kernscope.analysis.check_args import ArgsCheck
    from kernscope.widgets.calculator import Calculator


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

    @property
    def lds_symbols(self) -> pd.DataFrame:
        """Its code object's rows of `Library.lds_symbols`."""
        symbols = self._contents.lds_symbols
        return symbols[symbols["code_object"] == self._row["code_object"]].copy()

    def launch(
        self,
        workgroup_size: Any = None,
        dynamic_lds_bytes: int | None = None,
        *,
        wave_size: int | None = None,
        workgroups: Any = None,
        gpu: str | None = None,
        compute_units: int | None = None,
    ) -> Kernel:
        """Return this kernel with occupancy worked out for a launch. See `Library.launch`."""
        figures = (workgroup_size, dynamic_lds_bytes, wave_size, workgroups, gpu, compute_units)
        return Kernel(self._contents, launches.launch(self._table, *figures))

    def summary(self) -> Report:
        """Return what deserves a look, and the main figures. A notebook shows this for a Kernel."""
        return summary.of_kernel(self._row)

    def layout(self, members: bool = False) -> pd.DataFrame:
        """Return the kernarg segment in order, with every byte in exactly one row. Printed, it reads like pahole.

        A struct is one row. With `members`, one that DWARF describes becomes its members and holes.

        Examples
        --------
        >>> import kernscope as ks
        >>> ks.example("kernargs").kernel("scale", arch="gfx942").layout()["name"].tolist()
        ['data', 'factor', 'n']
        """
        return layout.layout(self._kernargs(), members)

    def packed_layout(self) -> pd.DataFrame:
        """Return the layout in the order that wastes least. It has the attributes `bytes_saved` and `order`.

        Examples
        --------
        >>> import kernscope as ks
        >>> ks.example("kernargs").kernel("axpy_padded", arch="gfx942").packed_layout().bytes_saved
        20
        """
        from kernscope.analysis.packing import pack

        return pack(self._kernargs())

    def compare_layout(self, other: Kernel, *, members: bool = False) -> pd.DataFrame:
        """Return a row for each argument of either kernel, with how it differs in the other."""
        from kernscope.analysis.layout_diff import table

        return table(self._kernargs(), _as_kernel(other)._kernargs(), members)

    def c_struct(self, *, hidden: bool = False, name: str | None = None) -> str:
        """Return a struct for C and C++ that matches the explicit arguments, or with `hidden` the whole segment."""
        from kernscope.analysis.host_structs import c_struct

        return c_struct(self._kernargs(), hidden, name)

    def ctypes_struct(self, *, hidden: bool = False) -> type[ctypes.Structure]:
        """Return a ctypes Structure that matches the explicit arguments, or with `hidden` the whole segment."""
        from kernscope.analysis.host_structs import ctypes_struct

        return ctypes_struct(self._kernargs(), hidden)

    def numpy_dtype(self, *, hidden: bool = False) -> np.dtype:
        """Return a structured dtype that matches the explicit arguments, or with `hidden` the whole segment."""
        from kernscope.analysis.host_structs import numpy_dtype

        return numpy_dtype(self._kernargs(), hidden)

    def check_args(self, host: Any) -> ArgsCheck:
        """Hold a ctypes Structure, a numpy dtype or a `struct` format against the arguments.

        Examples
        --------
        >>> import kernscope as ks
        >>> check = ks.example("kernargs").kernel("axpy_padded", arch="gfx942").check_args("<?QhQbdi")
        >>> check.ok, check.cause, check.argument, check.kernel_offset, check.host_offset
        (False, 'missing padding', 'x', 8, 1)
        """
        from kernscope.analysis.check_args import check

        return check(self._kernargs(), host)

    def decode_args(self, buffer: Any) -> pd.DataFrame:
        """Return captured kernarg bytes as named values, with struct members and hidden arguments.

        Examples
        --------
        >>> import struct, kernscope as ks
        >>> scale = ks.example("kernargs").kernel("scale", arch="gfx942")
        >>> scale.decode_args(struct.pack("<Qfi", 0x7F00, 0.5, -3))["value"].tolist()
        [0x7f00, 0.5, -3]
        """
        from kernscope.analysis.decoding import decode

        return decode(self._kernargs(), buffer)

    def plot_occupancy(self, *, ax: Any = None, title: bool = True) -> np.ndarray:
        """Draw waves against VGPRs, SGPRs, LDS and workgroup size. `ax` is four axes, or one to divide."""
        from kernscope.plots.occupancy import plot_occupancy

        return plot_occupancy(self._row, ax=ax, title=title)

    def plot_kernargs(
        self,
        other: Kernel | None = None,
        *,
        ax: Any = None,
        title: bool = True,
        members: bool | None = None,
        fold: bool | None = None,
    ) -> Axes:
        """Draw the kernarg segment as a map of bytes.

        Parameters
        ----------
        other
            A kernel to draw below this one, with the differences marked.
        members
            Whether to draw the members of structs. By default they are drawn where DWARF has them.
        fold
            Whether to draw the hidden block as one box. By default it is, where it dwarfs the rest.
        """
        from kernscope.plots.kernargs import plot_kernargs

        below = None if other is None else _as_kernel(other)._kernargs()
        return plot_kernargs(self._kernargs(), below, ax=ax, title=title, members=members, fold=fold)

    def descriptor(self) -> pd.DataFrame:
        """Return each field of the kernel descriptor, or of `amd_kernel_code_t`, with its value and its meaning."""
        return descriptors.of_kernel(self._contents, self.label, self._row)

    def directives(self) -> str:
        """Return the `.amdhsa_kernel` block that assembles to this kernel's descriptor."""
        return descriptors.directives_of(self._contents, self.label, self._row)

    def listing(self) -> str:
        """Return the disassembly that the file itself keeps in `.AMDGPU.disasm`. It needs no LLVM."""
        return descriptors.listing_of(self._contents, self._row)

    def explain(self) -> Report:
        """Return the arithmetic behind this kernel's occupancy, in plain sentences."""
        from kernscope.analysis.explain import explain

        return explain(self._row)

    def best_workgroup_sizes(self) -> pd.DataFrame:
        """Rank the workgroup sizes that this kernel allows, by occupancy."""
        from kernscope.analysis.what_if import best_workgroup_sizes

        return best_workgroup_sizes(self._row)

    def across_gpus(self, gpus: Iterable[str] | None = None) -> pd.DataFrame:
        """Return the occupancy that this kernel's figures would give on other processors or products."""
        from kernscope.analysis.what_if import across_gpus

        return across_gpus(self._row, gpus)

    def plot_gpus(self, gpus: Iterable[str] | None = None, *, ax: Any = None) -> Axes:
        """Draw `across_gpus`."""
        from kernscope.plots.gpus import plot_gpus

        return plot_gpus(self._row, gpus, ax=ax)

    def plot_compute_unit(self, *, ax: Any = None) -> Axes:
        """Draw one compute unit: the resident waves in their slots, the register files and the LDS."""
        from kernscope.plots.compute_unit import plot_compute_unit

        return plot_compute_unit(self._row, ax=ax)

    def explore(self) -> Calculator:
        """Return the calculator, starting from this kernel."""
        from kernscope.widgets.calculator import calculator_for

        return calculator_for(self._row)

    def disassemble(self) -> pd.DataFrame:
        """Return the instructions, each with its class and source line. This needs llvm-objdump."""
        from kernscope.toolchain.disassembly import disassemble

        return disassemble(self._contents, self._row)

    def plot_instructions(self, *, ax: Any = None) -> Axes:
        """Draw how many instructions of each class the kernel has. This needs llvm-objdump."""
        from kernscope.plots.instructions import plot_instructions

        return plot_instructions(self.disassemble(), summary.kernel_title(self._row), ax=ax)

    def _kernargs(self) -> kernargs.Kernargs:
        return kernargs.read(self._contents, self.label, self._row)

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


def _as_kernel(other: object) -> Kernel:
    if not isinstance(other, Kernel):
        raise UsageError(f"Expected a Kernel to compare with, as Library.kernel returns, not {type(other).__name__}.")
    return other
