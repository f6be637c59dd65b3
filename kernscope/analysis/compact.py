"""A large table, kept as the small ones that it is a join of."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.columns import Column

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_SPARSE = 1 / 16  # of a column's values


class Part:
    """A small table, and for each row of the large one, its row in this."""

    def __init__(self, rows: np.ndarray, columns: Mapping[str, Any]) -> None:
        self.rows = frames.narrow(rows)
        kept = {name: _Nullable(column) if isinstance(column, _MASKED) else column for name, column in columns.items()}
        # The allocator hands out freed memory first. Dense columns should get that, and sparse ones untouched pages.
        self.columns = dict(sorted(kept.items(), key=lambda item: getattr(item[1], "is_sparse", False)))


def join(specs: Mapping[str, Column], parts: list[Part]) -> pd.DataFrame:
    """Return the large table. It shares nothing that can be changed with the parts."""
    data: dict[str, Any] = {}
    for part in parts:
        rows = part.rows.astype(np.intp)
        data |= {name: column.take(rows) for name, column in part.columns.items()}
    return frames.table(specs, data)


class _Nullable:
    def __init__(self, column: Any) -> None:
        self._type, plain = type(column), column.dtype.numpy_dtype
        self._values, self._is_missing = column.to_numpy(plain, na_value=plain.type(0)), column.isna()
        self.is_sparse = _is_sparse(self._values)

    def take(self, rows: np.ndarray) -> Any:
        return self._type(_take(self._values, rows), _take(self._is_missing, rows))


def _is_sparse(values: np.ndarray) -> bool:
    return bool(np.count_nonzero(values) <= _SPARSE * len(values))


def _take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Many columns are nearly all 0 or NA. A page of zeros takes neither time nor memory until it is written to."""
    if not _is_sparse(values):
        return values.take(rows)
    taken = np.zeros(len(rows), values.dtype)
    if values.any():
        written = np.flatnonzero(values.astype(bool).take(rows))
        taken[written] = values[rows[written]]
    return taken
