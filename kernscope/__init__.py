"""Registers, scratch, LDS, occupancy and argument layout of AMD GPU kernels, as DataFrames and widgets.

>>> import kernscope as ks
>>> ks.example("gemm").kernel("gemm_naive", arch="MI300X").occupancy
8.0
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernscope.errors import (
    CompileError,
    FileChangedError,
    FormatError,
    KernscopeError,
    KernscopeWarning,
    NoCodeError,
    NotRecordedError,
    ToolError,
    UsageError,
)

if TYPE_CHECKING:
    from kernscope.analysis.gate import CheckError
    from kernscope.analysis.occupancy import occupancy, processors
    from kernscope.comparing import Diff, check, diff
    from kernscope.compiling import compile, sweep
    from kernscope.examples import example, example_source, list_examples
    from kernscope.kernel import Kernel
    from kernscope.library import Library
    from kernscope.loading import load, triton_cache
    from kernscope.magic import load_ipython_extension
    from kernscope.widgets.calculator import calculator

__version__ = "0.1.0"

# Each name is imported when it is first used, so that `kernscope --help` does not wait for pandas.
_HOMES = {
    "CheckError": "analysis.gate",
    "Diff": "comparing",
    "Kernel": "kernel",
    "Library": "library",
    "calculator": "widgets.calculator",
    "check": "comparing",
    "compile": "compiling",
    "diff": "comparing",
    "example": "examples",
    "example_source": "examples",
    "list_examples": "examples",
    "load": "loading",
    "load_ipython_extension": "magic",
    "occupancy": "analysis.occupancy",
    "processors": "analysis.occupancy",
    "sweep": "compiling",
    "triton_cache": "loading",
}

__all__ = [
    "CheckError",
    "CompileError",
    "Diff",
    "FileChangedError",
    "FormatError",
    "Kernel",
    "KernscopeError",
    "KernscopeWarning",
    "Library",
    "NoCodeError",
    "NotRecordedError",
    "ToolError",
    "UsageError",
    "calculator",
    "check",
    "compile",
    "diff",
    "example",
    "example_source",
    "list_examples",
    "load",
    "load_ipython_extension",
    "occupancy",
    "processors",
    "sweep",
    "triton_cache",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernscope' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kernscope.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
