"""Build and read typed columns without a loop over rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from kernscope.columns import BOOL, INT, TEXT, Column

_Key = TypeVar("_Key", bound=Hashable)


def hand_out(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a copy that the caller may change. Copy-on-write would not do: `.values` and `.array` get past it."""
    return frame.copy()


def integers(values: np.ndarray, known: np.ndarray | None = None) -> Any:
    """Return a nullable column; by default, negative numbers are the unknown ones."""
    return pd.arrays.IntegerArray(values.astype(np.int64, copy=False), values < 0 if known is None else ~known)


def flags(values: np.ndarray) -> Any:
    """Return a nullable column of booleans from 1, 0 and, for unknown, -1."""
    return pd.arrays.BooleanArray(values > 0, values < 0)


def numbers(column: pd.Series, unknown: int = -1) -> np.ndarray:
    """Return a nullable column of integers or booleans as a plain array."""
    return column.to_numpy(dtype=np.int64, na_value=unknown)


def truth(condition: pd.Series) -> np.ndarray:
    """Return where a condition is known to hold."""
    return condition.to_numpy(dtype=bool, na_value=False)


def narrow(values: np.ndarray) -> np.ndarray:
    """Return integers in the smallest signed type that holds them: to be kept, not for arithmetic."""
    lowest = min(int(values.min(initial=0)), -1 - int(values.max(initial=0)))  # a type that holds -128 holds 127
    return values.astype(np.min_scalar_type(lowest), copy=False)


def factorize(values: Iterable[_Key]) -> tuple[np.ndarray, list[_Key]]:
    """Return a code for each value, and the distinct values in order of appearance."""
    values = list(values)
    distinct = list(dict.fromkeys(values))
    code_of = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(code_of.__getitem__, values), np.intp, len(values)), distinct


def expand(lengths: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Given runs of these lengths laid end to end, return the indices of the chosen runs' items."""
    counts = lengths[chosen]
    starts = (np.cumsum(lengths) - lengths)[chosen]
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def texts(values: Sequence[str | None], take: np.ndarray | None = None) -> pd.Categorical:
    """Return a categorical column with sorted categories, of `values` or of `values[take]`."""
    distinct = dict.fromkeys(values)
    distinct.pop(None, None)
    categories = sorted(distinct)  # type: ignore[type-var]
    code_of = dict(zip([None, *categories], range(-1, len(categories)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
    return coded(codes if take is None else codes[take], categories)


def coded(codes: np.ndarray, categories: Sequence[Any]) -> pd.Categorical:
    """Return a categorical column from codes, of which -1 is unknown."""
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype=object))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def column(values: Sequence[Any], dtype: str) -> Any:
    """Return a column from Python values, with None for unknown."""
    if dtype == TEXT:
        return texts(values)
    if dtype not in (INT, BOOL):
        return pd.array(values, dtype=object) if dtype == "str" else np.array(values, dtype=dtype)
    plain = np.array([value if value is not None and 0 <= value < 1 << 62 else -1 for value in values], np.int64)
    return integers(plain) if dtype == INT else flags(plain)


def table(columns: Mapping[str, Column], data: Mapping[str, Any]) -> pd.DataFrame:
    """Return a frame in the columns' order. Lists are converted to their dtype; arrays are taken as they are."""
    built = {
        name: column(data[name], spec.dtype) if isinstance(data[name], list) else data[name]
        for name, spec in columns.items()
        if name in data
    }
    return pd.DataFrame(built, copy=False)


def without_unused_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the names that a selection no longer has, so that counts and saved tables leave them out."""
    narrowed = {}
    for name, values in frame.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            codes = values.cat.codes.to_numpy()
            used = np.bincount(codes.astype(np.intp) + 1, minlength=len(values.dtype.categories) + 1)[1:] > 0
            if not used.all():
                dtype = pd.CategoricalDtype(values.dtype.categories[used], ordered=values.dtype.ordered)
                narrowed[name] = pd.Categorical.from_codes(np.append(np.cumsum(used) - 1, -1)[codes], dtype=dtype)
    frame = frame.copy(deep=False)
    for name, categorical in narrowed.items():
        frame[name] = categorical
    return frame
