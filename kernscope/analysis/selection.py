"""Pick rows of `kernels`: by an expression, a mask, a name or a search."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kernscope.analysis.case import Row
from kernscope.analysis.frames import truth
from kernscope.errors import UsageError, suggestion
from kernscope.hardware import targets
from kernscope.text import clip, listing, printable

_MATCHES_LISTED = 12


def by_expression(kernels: pd.DataFrame, expression: str, variables: Mapping[str, Any]) -> np.ndarray:
    """Evaluate an expression of `DataFrame.query`. Rows for which it is NA are left out."""
    try:
        result = kernels.eval(expression, engine="python", local_dict=dict(variables))
    except pd.errors.UndefinedVariableError as error:
        unknown = str(error).split("'")[1]
        raise UsageError(f"In the query {expression!r}: {error}.{suggestion(unknown, kernels.columns)}") from None
    except (SyntaxError, TypeError, ValueError, AttributeError, NotImplementedError) as error:
        raise UsageError(f"In the query {expression!r}: {error}") from None
    return by_mask(kernels, result)


def by_mask(kernels: pd.DataFrame, mask: Any) -> np.ndarray:
    """Check a mask. A Series is matched by its labels, and NA counts as False."""
    if isinstance(mask, pd.Series) and not mask.index.equals(kernels.index):
        if not (mask.index.is_unique and kernels.index.isin(mask.index).all()):
            raise UsageError("The mask's labels are not those of this Library's kernels.")
        mask = mask.loc[kernels.index]
    if np.ndim(mask) == 1 and len(mask) == len(kernels):
        values = mask if isinstance(mask, pd.Series) else pd.Series(mask)
        if pd.api.types.infer_dtype(values, skipna=True) in ("boolean", "empty") or not len(values):
            return truth(values.astype("boolean"))
    raise UsageError(
        f"Select with True or False for each of the {len(kernels):,} kernels, as in lib[lib.kernels.vgprs > 64]. "
        "For a column use lib.kernels[name], and for one kernel lib.kernel(name)."
    )


def by_target(kernels: pd.DataFrame, gpu: str) -> np.ndarray:
    """Return the rows built for a processor, a product or a target."""
    wanted, column = targets.parse(gpu), kernels["target"]
    return _rows_of(column, [wanted.admits(targets.split(name)) for name in column.cat.categories])


def _rows_of(column: pd.Series, matching_categories: Any) -> np.ndarray:
    return np.append(np.asarray(matching_categories, bool), False)[column.cat.codes.to_numpy()]


class Search:
    """Finds the rows whose name, signature or symbol holds every word, in any case. Each symbol is read once."""

    def __init__(self, kernels: pd.DataFrame) -> None:
        _, first, self._symbol_of = np.unique(kernels["symbol"].cat.codes, return_index=True, return_inverse=True)
        parts = (kernels[name].iloc[first].tolist() for name in ("name", "signature", "symbol"))
        self._texts = ["\n".join(texts).lower() for texts in zip(*parts, strict=True)]

    def __call__(self, words: str) -> np.ndarray:
        hits = range(len(self._texts))
        for word in words.lower().split():
            hits = [index for index in hits if word in self._texts[index]]  # type: ignore[assignment]
        found = np.zeros(len(self._texts), bool)
        found[hits] = True
        return found[self._symbol_of]


def find_one(kernels: pd.DataFrame, key: int | str | None, arch: str | None) -> int:
    """Return the label of the one kernel that a label, a symbol, a name or part of a name stands for."""
    rows = np.ones(len(kernels), bool) if arch is None else by_target(kernels, arch)
    if isinstance(key, str):
        named = _by_name(kernels, key, rows)
        if not named.any():
            raise UsageError(_no_such_name(kernels, key, arch))
        rows = named
    elif key is not None:
        try:
            rows = rows & (kernels.index == operator.index(key))
        except TypeError:
            raise UsageError(f"Name a kernel by its row label or with a string, not {key!r}.") from None
    if not rows.any():
        raise UsageError(
            f"There is no kernel{'' if key is None else f' with the row label {key}'}{f' for {arch}' if arch else ''}."
        )
    if rows.sum() > 1:
        raise UsageError(_several(kernels[rows], key))
    return int(kernels.index[rows][0])


def _by_name(kernels: pd.DataFrame, key: str, among: np.ndarray) -> np.ndarray:
    """An exact match beats a part of a name, and that beats a part of a signature."""
    for name in ("symbol", "name", "signature", "base_name"):
        exact = among & _rows_of(kernels[name], kernels[name].cat.categories == key.removesuffix(".kd"))
        if exact.any():
            return exact
    part = key.lower()
    in_name = among & _rows_of(kernels["name"], [part in name.lower() for name in kernels["name"].cat.categories])
    return in_name if in_name.any() else among & Search(kernels)(key)


def _no_such_name(kernels: pd.DataFrame, key: str, arch: str | None) -> str:
    elsewhere = _by_name(kernels, key, np.ones(len(kernels), bool))
    if elsewhere.any():
        present = listing(sorted(map(str, kernels["target"][elsewhere].unique())))
        return f"No kernel matches {key!r} for {arch}, only for {present}."
    return printable(f"No kernel matches {key!r}.{suggestion(key, kernels['base_name'].unique())}")


def _several(matches: pd.DataFrame, key: int | str | None) -> str:
    listed = matches.head(_MATCHES_LISTED)
    alike = listed.duplicated(["name", "target"], keep=False)
    lines = [
        printable(
            f"{label:>7}  {clip(row['name'], 100)}  {row['target'] or ''}"
            + (f"  code object {row['code_object']} of {clip(row['file'], 80)}" if alike[label] else "")
        )
        for label in listed.index
        for row in [row_of(listed, label)]
    ]
    more = [f"{'':>7}  and {len(matches) - len(listed):,} more"] if len(matches) > len(listed) else []
    what = "are here" if key is None else f"match {key!r}"
    return "\n".join([f"{len(matches):,} kernels {what}. Give a row label, more of the name, or arch:", *lines, *more])


def row_of(kernels: pd.DataFrame, label: int) -> Row:
    """Return one row as Python values, with None for NA."""
    position = kernels.index.get_loc(label)
    cells = ((str(name), column.array[position]) for name, column in kernels.items())
    return {
        name: None if pd.isna(cell) is True else cell.item() if isinstance(cell, np.generic) else cell
        for name, cell in cells
    }
