"""Kernel records turned into columns. That is quickest, and saves most memory, while they are fresh from the reader."""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.structs import astuple

from kernscope.formats.records import FIGURES, Extra, Kernel

_FIELDS = Kernel.__struct_fields__


class Batch(msgspec.Struct, gc=False):
    """After `figures`, each list holds the field of `Kernel` that has its name."""

    figures: np.ndarray  # a row for each of `FIGURES`
    symbol: list[str]
    args: list[Raw]
    descriptor: list[bytes]
    required_size: list[tuple[int, ...] | None]
    extra: list[Extra | None]


_LISTS = Batch.__struct_fields__[1:]


def of(kernels: Sequence[Kernel]) -> Batch:
    """Slicing is quicker than asking each record, and `struct` converts twice as fast as numpy."""
    flat: list[Any] = []
    for values in map(astuple, kernels):
        flat += values
    field = {name: flat[number :: len(_FIELDS)] for number, name in enumerate(_FIELDS)}
    pack = struct.Struct(f"{len(kernels)}q").pack
    figures = np.frombuffer(b"".join([pack(*field[name]) for name in FIGURES]), np.int64)
    return Batch(figures.reshape(len(FIGURES), len(kernels)), *(field[name] for name in _LISTS))


def joined(batches: Sequence[Batch]) -> Batch:
    """Return a new batch, which the caller may change, from one or more."""
    lists: dict[str, list[Any]] = {name: [] for name in _LISTS}
    for batch in batches:
        for name, values in lists.items():
            values += getattr(batch, name)
    return Batch(np.concatenate([batch.figures for batch in batches], axis=1), **lists)
