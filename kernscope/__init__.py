"""Registers, scratch, LDS, occupancy and argument layout of AMD GPU kernels, as DataFrames and widgets.

>>> import kernscope as ks
>>> ks.example("gemm").kernel("gemm_naive", arch="MI300X").occupancy
8.0
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernscope.errors import (
    FileChangedError,
    FormatError,
    KernscopeError,
    KernscopeWarning,
    NoCodeError,
    NotRecordedError,
    UsageError,
)

if TYPE_CHECKING:
    from kernscope.analysis.occupancy import occupancy, processors
    from kernscope.examples import example, example_source, list_examples
    from kernscope.kernel import Kernel
    from kernscope.library import Library
    from kernscope.loading import load, triton_cache

__version__ = "0.1.0"

# Each name is imported when it is first used, so that `kernscope --help` does not wait for pandas.
_HOMES = {
    "Kernel": "kernel",
    "Library": "library",
    "example": "examples",
    "example_source": "examples",
    "list_examples": "examples",
    "load": "loading",
    "occupancy": "analysis.occupancy",
    "processors": "analysis.occupancy",
    "triton_cache": "loading",
}

__all__ = [
    "FileChangedError",
    "FormatError",
    "Kernel",
    "KernscopeError",
    "KernscopeWarning",
    "Library",
    "NoCodeError",
    "NotRecordedError",
    "UsageError",
    "example",
    "example_source",
    "list_examples",
    "load",
    "occupancy",
    "processors",
    "triton_cache",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernscope' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kernscope.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
