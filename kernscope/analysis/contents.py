"""What one load found. Every selection of a Library shares it, and nothing changes it."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from kernscope.analysis import code_objects, compact
from kernscope.analysis.code_objects import Found
from kernscope.analysis.profiles import Descriptors
from kernscope.columns import KERNELS
from kernscope.formats.records import Arg


class Problem(msgspec.Struct, frozen=True):
    file: str
    place: str
    message: str


@dataclass(frozen=True, eq=False)
class Contents:
    problems: pd.DataFrame
    found: list[Found]  # by the code object's label; their kernels have moved to the tables
    kernel_counts: list[int]  # by the code object's label
    kernel_parts: list[compact.Part]
    layouts: list[tuple[Arg, ...] | None]  # the distinct ones; None where the format has no record
    layout_of: np.ndarray  # by the kernel's label: an index into `layouts`
    descriptors: Descriptors
    passed_over: frozenset[str]  # the targets that `arch=` left out

    def build_kernels(self) -> pd.DataFrame:
        """Return a new table of all kernels."""
        return compact.join(KERNELS, self.kernel_parts)

    @cached_property
    def code_objects(self) -> pd.DataFrame:
        return code_objects.table(self.found, self.kernel_counts)

    @cached_property
    def lds_symbols(self) -> pd.DataFrame:
        return code_objects.lds_symbols(self.found)

    def args_of(self, kernel: int) -> tuple[Arg, ...] | None:
        return self.layouts[self.layout_of[kernel]]

    def image_of(self, code_object: int) -> bytes:
        return self.found[code_object].read()
