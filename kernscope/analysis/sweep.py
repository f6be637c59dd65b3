"""Arrange the rows of a sweep into lines: one kernel, followed along one parameter."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from kernscope.analysis.summary import own_columns
from kernscope.errors import UsageError, suggestion
from kernscope.text import listing

FIGURES = ["vgprs", "vgpr_spills", "sgpr_spills", "scratch_bytes", "lds_bytes", "occupancy"]


def swept_columns(kernels: pd.DataFrame) -> list[str]:
    """Return the user's columns that hold plain values, those with several values first."""
    return sorted(own_columns(kernels), key=lambda name: kernels[name].nunique() < 2)


def choose(kernels: pd.DataFrame, parameter: str | None) -> str:
    """Check a parameter's name. By default, take the first that varies."""
    known = swept_columns(kernels)
    if not known:
        raise UsageError("There is nothing to plot against: use kernscope.sweep(), or add a column with assign().")
    if parameter is not None and parameter not in known:
        near = suggestion(str(parameter), map(str, known))
        raise UsageError(f"{parameter!r} was not swept.{near} This Library has {listing(list(map(str, known)))}.")
    return known[0] if parameter is None else parameter


def lines(kernels: pd.DataFrame, parameter: str) -> dict[str, pd.DataFrame]:
    """Return the rows of each line by its label, which says only what sets it apart from the others."""
    kernels = kernels[kernels[parameter].notna()]
    others = [
        name for name in swept_columns(kernels) if name != parameter and _is_independent(kernels, name, parameter)
    ]
    keys = ["target", *others]
    varying = [name for name in keys if kernels[name].nunique(dropna=False) > 1]
    found = []
    for values, rows in kernels.groupby(keys, observed=True, sort=False, dropna=False):
        setting = dict(zip(keys, values, strict=True))
        words = [str(setting[name]) if name == "target" else f"{name}={setting[name]}" for name in varying]
        found += [(name, words, line) for name, line in _follow(rows, parameter)]
    is_one_function = len({name for name, _, _ in found}) == 1 and bool(varying)
    labelled: dict[str, pd.DataFrame] = {}
    for name, words, line in found:
        label = ", ".join(words if is_one_function else [name, *words])
        labelled[f"{label} (row {line.index[0]})" if label in labelled else label] = line
    return labelled


def changes(line: pd.DataFrame) -> bool:
    """Tell whether any figure differs along a line."""
    return bool((line[FIGURES].nunique() > 1).any())


def _is_independent(kernels: pd.DataFrame, name: str, parameter: str) -> bool:
    """Another macro's value recurs along the parameter. That of a column such as a measured time does not."""
    return bool(kernels.groupby(name, observed=True, sort=False)[parameter].nunique().max() > 1)


def _follow(rows: pd.DataFrame, parameter: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """A kernel is followed by its name or, where the name changes with the parameter, by its function."""
    values = rows[parameter].unique()
    rows = rows.assign(name=rows["name"].astype(str))
    is_steady = rows.groupby("name")[parameter].transform("nunique") == len(values)
    for column, part in (("name", rows[is_steady]), ("base_name", rows[~is_steady])):
        turn = part.groupby([column, parameter], observed=True, sort=False).cumcount()
        for (name, _), line in part.groupby([part[column], turn], observed=True, sort=False):
            yield (name, line) if column == "name" else _completed(line, rows, parameter)


def _completed(line: pd.DataFrame, rows: pd.DataFrame, parameter: str) -> tuple[str, pd.DataFrame]:
    """Where `gemm<TILE>` is an instance that the source builds anyway, that row belongs to this line too."""
    name, value = line["name"].iloc[0], line[parameter].iloc[0]

    def at(other: Any) -> str:
        return re.sub(rf"(?<=[<, ]){re.escape(str(value))}(?=[uUlL]*[,>])", lambda _: str(other), name)

    if line["name"].tolist() != [at(other) for other in line[parameter]]:
        return line["base_name"].iloc[0], line
    missing = rows[~rows[parameter].isin(line[parameter])]
    return at(parameter), pd.concat([line, missing[missing["name"] == missing[parameter].astype(object).map(at)]])
