"""Build the tables of kernels and of problems from what a scan found. The others wait until they are asked for."""

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import batches, frames
from kernscope.analysis.code_objects import Found, origins
from kernscope.analysis.contents import Contents, Problem
from kernscope.analysis.naming import Naming
from kernscope.formats.records import Kernel
from kernscope.loading.kernel_table import KernelTable
from kernscope.text import clip


def build(
    found: list[Found], problems: list[Problem], passed_over: list[str], naming: Naming
) -> tuple[Contents, pd.DataFrame]:
    """Return the contents, and the table of all kernels."""
    counts = [item.count_kernels() for item in found]
    owners = np.repeat(np.arange(len(found)), counts)
    kernels = KernelTable(_take_kernels(found), owners, origins(found), naming)

    names = kernels.frame["name"].array
    faults = [(index, message) for index, item in enumerate(found) for message in item.code.problems]
    faults += [(owners[row], f"{clip(names[row], 200)}: {message}") for row, message in sorted(kernels.faults)]
    problems = problems + [Problem(found[i].source.name, str(found[i].place), message) for i, message in faults]
    contents = Contents(
        frames.table(columns.PROBLEMS, {name: [getattr(p, name) for p in problems] for name in columns.PROBLEMS}),
        found,
        counts,
        kernels.layouts,
        kernels.layout_of,
        kernels.descriptors,
        frozenset(passed_over),
    )
    return contents, kernels.frame


def _take_kernels(found: list[Found]) -> batches.Joined:
    """Move the kernels of all code objects into one set of columns, in order."""
    parts: list[batches.Batch] = []
    waiting: list[Kernel] = []
    for item in found:
        if item.batch:
            parts += [batches.of(waiting), item.batch] if waiting else [item.batch]
            waiting = []
        else:
            waiting += item.code.kernels
        item.batch, item.code.kernels = None, []
    return batches.Joined([*parts, batches.of(waiting)])
