"""Build the contents of a Library from what a scan found. All tables but `problems` wait until they are asked for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import batches, frames
from kernscope.analysis.code_objects import Found, origins
from kernscope.analysis.compact import Part
from kernscope.analysis.contents import Contents, Problem
from kernscope.analysis.naming import NAME_COLUMNS, Names, Naming
from kernscope.analysis.profiles import Profiles
from kernscope.formats.records import Kernel
from kernscope.loading.profile_table import ProfileTable
from kernscope.text import clip


def build(found: list[Found], problems: list[Problem], passed_over: list[str], naming: Naming) -> Contents:
    counts = [item.count_kernels() for item in found]
    owner_of, origin = np.repeat(frames.narrow(np.arange(len(found))), counts), origins(found)
    kernels = Profiles(_take_kernels(found), origin["arch"].codes[owner_of])
    naming.ask(kernels.symbols)  # goes on meanwhile, so names come last
    figures = ProfileTable(kernels, origin["arch"].take(owner_of[kernels.examples]))
    size_of, sizes = pd.factorize(kernels.code_bytes)
    symbols = frames.texts(kernels.symbols)
    names = naming.answer()
    parts = [
        Part(size_of, {"code_bytes": frames.integers(sizes)}),
        Part(owner_of, {"file": origin["file"], "target": origin["target"], "code_object": np.arange(len(found))}),
        Part(kernels.symbol_of, {"symbol": symbols} | {c: frames.texts(getattr(names, c)) for c in NAME_COLUMNS}),
        Part(kernels.profile_of, figures.columns),
    ]

    faults = [(index, message) for index, item in enumerate(found) for message in item.code.problems]
    faults += [(owner_of[row], message) for row, message in _faults(kernels, figures.faults, symbols, names)]
    problems = problems + [Problem(found[i].source.name, str(found[i].place), message) for i, message in faults]
    return Contents(
        frames.table(columns.PROBLEMS, {name: [getattr(p, name) for p in problems] for name in columns.PROBLEMS}),
        found,
        counts,
        parts,
        figures.layouts,
        kernels.layout_of,
        kernels.descriptors,
        frozenset(passed_over),
    )


def _faults(
    kernels: Profiles, by_profile: dict[int, list[str]], symbols: pd.Categorical, names: Names
) -> Iterator[tuple[int, str]]:
    """Yield a kernel's label and a message, for each fault of its profile or its symbol."""
    is_refused = symbols.isin(names.refused)
    for row in np.flatnonzero(np.isin(kernels.profile_of, list(by_profile)) | is_refused[kernels.symbol_of]).tolist():
        symbol = kernels.symbol_of[row]
        own = ["its name is too long or too deeply nested to demangle"] if is_refused[symbol] else []
        for message in sorted(by_profile.get(kernels.profile_of[row], []) + own):
            yield row, f"{clip(names.name[symbol], 200)}: {message}"


def _take_kernels(found: list[Found]) -> list[batches.Batch]:
    """Move the kernels of all code objects into batches, in order."""
    parts: list[batches.Batch] = []
    waiting: list[Kernel] = []
    for item in found:
        if item.batch:
            parts += [batches.of(waiting), item.batch] if waiting else [item.batch]
            waiting = []
        else:
            waiting += item.code.kernels
        item.batch, item.code.kernels = None, []
    return [*parts, batches.of(waiting)]
