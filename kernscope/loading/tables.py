"""Build all the tables, once, from what a scan found."""

import os
from collections.abc import Hashable
from itertools import chain

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.contents import Contents, Found, Problem
from kernscope.formats.records import CodeObject, LdsSymbol
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import Target
from kernscope.loading.kernel_table import KernelTable
from kernscope.text import clip


def build(found: list[Found], problems: list[Problem], passed_over: set[str]) -> tuple[Contents, pd.DataFrame]:
    """Return the contents, and the table of all kernels."""
    code_objects = _code_objects(found)
    owners = np.repeat(np.arange(len(found)), [len(item.code.kernels) for item in found])
    kernels = KernelTable(list(chain.from_iterable(item.code.kernels for item in found)), owners, code_objects)

    names = kernels.frame["name"].array
    faults = [(index, message) for index, item in enumerate(found) for message in item.code.problems]
    faults += [(owners[row], f"{clip(names[row], 200)}: {message}") for row, message in sorted(kernels.faults)]
    problems = problems + [Problem(found[i].source.name, str(found[i].place), message) for i, message in faults]
    contents = Contents(
        code_objects,
        _lds_symbols(found),
        frames.table(columns.PROBLEMS, {name: [getattr(p, name) for p in problems] for name in columns.PROBLEMS}),
        found,
        kernels.layouts,
        kernels.layout_of,
        kernels.descriptors,
        frozenset(passed_over),
    )
    for item in found:
        item.code.kernels = []
    return contents, kernels.frame


def _code_objects(found: list[Found]) -> pd.DataFrame:
    codes: list[CodeObject] = [item.code for item in found]
    target_of, targets = frames.factorize(code.target for code in codes)
    bundles: dict[Hashable, int] = {}
    data = {
        "file": [item.source.name for item in found],
        "place": [str(item.place) for item in found],
        "arch": frames.texts([target.arch if target else None for target in targets], target_of),
        "target": frames.texts([str(target) if target else None for target in targets], target_of),
        "kernels": [len(code.kernels) for code in codes],
        "bundle": [bundles.setdefault(key, len(bundles)) if (key := _bundle_key(item)) else None for item in found],
        "offset": [item.offset for item in found],
        "size_bytes": [item.size for item in found],
        "stored_bytes": [round(item.size * (item.place.stored_share or 1)) for item in found],
    }
    data |= {name: [getattr(code, name) for code in codes] for name in ("format", "abi", "version", "generic_version")}
    data |= {name: frames.texts([_setting(t, name) for t in targets], target_of) for name in ("xnack", "sramecc")}
    return frames.table(columns.CODE_OBJECTS, data)


def _bundle_key(item: Found) -> Hashable:
    if item.place.bundle is None:
        return None
    if isinstance(item.place.bundle[1], str):  # a name: its alternatives are spread over the files of a folder
        return os.path.dirname(item.source.path), item.place.bundle[1]
    return item.source.name, item.place.bundle


def _setting(target: Target | None, feature: str) -> str | None:
    if target is None:
        return None
    offered = target.arch in PROCESSORS and feature in PROCESSORS[target.arch].features
    pinned = {f"{feature}+": "on", f"{feature}-": "off"}
    return next((pinned[name] for name in target.features if name in pinned), "any" if offered else None)


def _lds_symbols(found: list[Found]) -> pd.DataFrame:
    rows = [(index, symbol) for index, item in enumerate(found) for symbol in item.code.lds_symbols]
    data = {name: [getattr(symbol, name) for _, symbol in rows] for name in LdsSymbol.__struct_fields__}
    return frames.table(columns.LDS_SYMBOLS, {**data, "code_object": [index for index, _ in rows]})
