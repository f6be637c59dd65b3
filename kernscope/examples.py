"""The examples that ship in the package: our own kernels, built for five processors."""

from pathlib import Path
from typing import Any

from kernscope.containers.source import Source
from kernscope.errors import UsageError, suggestion
from kernscope.library import Library
from kernscope.loading import load
from kernscope.text import listing

_FOLDER = Path(__file__).parent / "data" / "examples"
_BUILDS = {"clang-22": _FOLDER, "clang-19": _FOLDER / "clang-19"}


def list_examples() -> list[str]:
    """Return the names that `example` takes."""
    return sorted(path.stem for path in _FOLDER.glob("*.hipfb"))


def example(name: str = "gemm", *, compiler: str = "clang-22", **options: Any) -> Library:
    """Load an example, as built by "clang-22" or "clang-19". The options are those of `load`.

    Examples
    --------
    >>> len(example("gemm", arch="MI300X"))
    7
    """
    if compiler not in _BUILDS:
        raise UsageError(f"The examples are built by {listing(list(_BUILDS))}, not {compiler!r}.")
    path = _BUILDS[compiler] / f"{_checked(name)}.hipfb"
    return load(Source(path.name, data=path.read_bytes()), **options)  # no table holds the installation's path


def example_source(name: str = "gemm") -> str:
    """Return an example's HIP source."""
    return (_FOLDER / f"{_checked(name)}.hip").read_text(encoding="utf-8")


def _checked(name: str) -> str:
    if name not in (known := list_examples()):
        raise UsageError(f"There is no example {name!r}.{suggestion(str(name), known)} There are {listing(known)}.")
    return name
