"""Kernel records turned into columns. That is quickest, and saves most memory, while they are fresh from the reader."""

import struct
from collections.abc import Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import Raw
from msgspec.structs import astuple
from numpy.lib.stride_tricks import sliding_window_view

from kernscope.analysis import frames
from kernscope.formats import kernel_code
from kernscope.formats.records import FIGURES, Extra, Kernel

_FIELDS = Kernel.__struct_fields__


class Batch(msgspec.Struct, gc=False):
    """Each list has an item for each kernel. Batches of the same kernels may share `symbol`, and then `args` too."""

    figures: np.ndarray  # a row for each of `FIGURES`
    symbol: list[str]
    args: list[Raw]
    required_size: list[tuple[int, ...] | None]
    extra: list[Extra | None]
    descriptors: bytes  # end to end
    descriptor_sizes: bytes  # of 16 bits each


def of(kernels: Sequence[Kernel]) -> Batch:
    """Slicing is quicker than asking each record, and `struct` converts twice as fast as numpy."""
    flat: list[Any] = []
    for values in map(astuple, kernels):
        flat += values
    field = {name: flat[number :: len(_FIELDS)] for number, name in enumerate(_FIELDS)}
    pack = struct.Struct(f"{len(kernels)}q").pack
    figures = np.frombuffer(b"".join([pack(*field[name]) for name in FIGURES]), np.int64)
    return Batch(
        figures.reshape(len(FIGURES), len(kernels)),
        field["symbol"],
        field["args"],
        field["required_size"],
        field["extra"],
        b"".join(field["descriptor"]),
        struct.pack(f"{len(kernels)}h", *map(len, field["descriptor"])),
    )


class Descriptors:
    """Each kernel's descriptor or `amd_kernel_code_t`, by row. One that has neither gets no bytes."""

    def __init__(self, batches: Sequence[Batch]) -> None:
        self.sizes = np.frombuffer(b"".join([batch.descriptor_sizes for batch in batches]), np.int16)
        self._starts = np.cumsum(self.sizes, dtype=np.int64) - self.sizes
        self._data = b"".join([*(batch.descriptors for batch in batches), bytes(kernel_code.SIZE)])

    def __getitem__(self, row: int) -> bytes:
        return self._data[self._starts[row] : self._starts[row] + self.sizes[row]]

    def as_array(self, size: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return `size` bytes for each of these rows. Those past the end of its record mean nothing."""
        return sliding_window_view(np.frombuffer(self._data, np.uint8), size)[self._starts[rows]]


class Joined:
    """The kernels of one or more batches. Symbols and layouts are codes into lists of the distinct ones."""

    def __init__(self, batches: Sequence[Batch]) -> None:
        distinct = {id(batch.symbol): batch for batch in batches}.values()
        lengths = np.array([len(batch.symbol) for batch in distinct])
        rows = frames.expand(lengths, frames.factorize(id(batch.symbol) for batch in batches)[0])

        codes, self.symbols = frames.factorize(chain.from_iterable(batch.symbol for batch in distinct))
        self.symbol_of = codes[rows]
        layouts = list(chain.from_iterable(batch.args for batch in distinct))
        codes, _ = pd.factorize(np.fromiter(map(id, layouts), np.int64))  # the scan made equal layouts one object
        self.layout_of = codes[rows]
        self.layouts = [layouts[index] for index in np.unique(codes, return_index=True)[1]]

        self.figures = dict(zip(FIGURES, np.concatenate([batch.figures for batch in batches], axis=1), strict=True))
        self.descriptors = Descriptors(batches)
        self.required_sizes = _stated([batch.required_size for batch in batches])
        self.extras = _stated([batch.extra for batch in batches])


def _stated(lists: list[list[Any]]) -> list[tuple[int, Any]]:
    """Return row and value, for a field that most kernels leave None."""
    stated: list[tuple[int, Any]] = []
    start = 0
    for values in lists:
        if any(values):
            stated += [(row, value) for row, value in enumerate(values, start) if value]
        start += len(values)
    return stated
