"""What one load found. Every selection of a Library shares it, and nothing changes it."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from kernscope.containers.source import Source
from kernscope.containers.walk import Place
from kernscope.formats.records import Arg, CodeObject


class Found(msgspec.Struct):
    """A code object, and where it was."""

    source: Source
    place: Place
    offset: int | None  # in the file, unless it is compressed
    size: int
    code: CodeObject

    def read(self) -> bytes:
        """Read it from its file again. Raises `FileChangedError` if that is no longer the same."""
        return dict(self.source.reopen([self.place.route]))[self.place.route]


class Problem(msgspec.Struct, frozen=True):
    file: str
    place: str
    message: str


@dataclass(frozen=True, eq=False)
class Contents:
    code_objects: pd.DataFrame
    lds_symbols: pd.DataFrame
    problems: pd.DataFrame
    found: list[Found]  # by the code object's label; their kernels have moved to the tables
    layouts: list[tuple[Arg, ...] | None]  # the distinct ones; None where the format has no record
    layout_of: np.ndarray  # by the kernel's label: an index into `layouts`
    descriptors: list[bytes]  # by the kernel's label; empty where there is none
    passed_over: frozenset[str]  # the targets that `arch=` left out

    def args_of(self, kernel: int) -> tuple[Arg, ...] | None:
        return self.layouts[self.layout_of[kernel]]

    def image_of(self, code_object: int) -> bytes:
        return self.found[code_object].read()
