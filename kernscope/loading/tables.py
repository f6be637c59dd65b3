"""Build the tables of kernels and of problems from what a scan found. The others wait until they are asked for."""

from itertools import chain

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.code_objects import Found, origins
from kernscope.analysis.contents import Contents, Problem
from kernscope.loading.kernel_table import KernelTable
from kernscope.text import clip


def build(found: list[Found], problems: list[Problem], passed_over: set[str]) -> tuple[Contents, pd.DataFrame]:
    """Return the contents, and the table of all kernels."""
    counts = [len(item.code.kernels) for item in found]
    owners = np.repeat(np.arange(len(found)), counts)
    kernels = KernelTable(list(chain.from_iterable(item.code.kernels for item in found)), owners, origins(found))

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
    for item in found:
        item.code.kernels = []
    return contents, kernels.frame
