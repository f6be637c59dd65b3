"""Kernel records turned into columns. That is quickest, and saves most memory, while they are fresh from the reader."""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.structs import astuple

from kernscope.formats import descriptor
from kernscope.formats.records import FIGURES, Extra, Kernel

_FIELDS = Kernel.__struct_fields__
_BLANK = bytes(descriptor.SIZE)


class Unusual(msgspec.Struct, gc=False):
    """The fields that have no column, for a kernel that needs any of them."""

    extra: Extra | None
    descriptor: bytes  # of any size


class Batch(msgspec.Struct, gc=False):
    """Batches of the same kernels may share `symbol`, and then `args` too."""

    figures: np.ndarray  # a row for each of `FIGURES`
    symbol: list[str]
    args: list[Raw]
    required_size: list[tuple[int, ...] | None]  # empty if no kernel has one
    descriptors: bytes  # end to end, and blank for a kernel that has none or an `amd_kernel_code_t`
    unusual: dict[int, Unusual]  # by the kernel's number


def of(kernels: Sequence[Kernel]) -> Batch:
    """Slicing is quicker than asking each record."""
    flat: list[Any] = []
    for values in map(astuple, kernels):
        flat += values
    field = {name: flat[number :: len(_FIELDS)] for number, name in enumerate(_FIELDS)}
    sizes, extras, records = field["required_size"], field["extra"], field["descriptor"]
    unusual = {}
    if any(extras) or set(map(len, records)) != {descriptor.SIZE}:
        rows = enumerate(map(Unusual, extras, records))
        unusual = {i: row for i, row in rows if row.extra or len(row.descriptor) != descriptor.SIZE}
        records = [record if len(record) == descriptor.SIZE else _BLANK for record in records]
    try:
        figures = _as_array([field[name] for name in FIGURES], "i")
    except struct.error:  # a figure of 2 GiB or more
        figures = _as_array([field[name] for name in FIGURES], "q")
    return Batch(figures, field["symbol"], field["args"], sizes if any(sizes) else [], b"".join(records), unusual)


def _as_array(rows: list[list[int]], code: str) -> np.ndarray:
    """`struct` converts twice as fast as numpy."""
    pack = struct.Struct(f"{len(rows[0])}{code}").pack
    return np.frombuffer(b"".join([pack(*row) for row in rows]), code).reshape(len(rows), -1)
