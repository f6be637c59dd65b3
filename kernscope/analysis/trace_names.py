"""Find the kernels that a name in a trace stands for: mangled, demangled by LLVM or by libstdc++, or truncated."""

import re
from functools import cache

import numpy as np
import pandas as pd

from kernscope.analysis import signatures

_SUFFIX = re.compile(r"(?: \[clone \.kd\]| \(\.kd\)|\.kd)$")
# libstdc++'s spellings, and LLVM's for them.
_SPELLINGS = (
    (r"\{lambda(\(.*?\))#(\d+)\}", lambda found: f"'lambda{_from_zero(found[2])}'{found[1]}"),
    (r"\{unnamed type#(\d+)\}", lambda found: f"'unnamed{_from_zero(found[1])}'"),
    (r"__vector\((\d+)\)", r"vector[\1]"),
    (r"decltype\(nullptr\)", "std::nullptr_t"),
)
# Of the function that a lambda or a local class belongs to: LLVM prints it, libstdc++ does not.
_INNER_RETURN_TYPE = re.compile(r"(?<=[<,]) ?[\w:]+ (?=[\w:]+<)")


def _from_zero(number: str) -> str:
    return "" if number == "1" else str(int(number[:9]) - 2)


def plain(traced: str) -> str:
    """Return a name without what the descriptor's symbol adds to it."""
    return _SUFFIX.sub("", traced.strip())


def base_name(traced: str) -> str:
    """Return the bare function name."""
    return signatures.reveal(signatures.parse(_as_llvm(plain(traced))).base_name)


def _as_llvm(name: str) -> str:
    for pattern, replacement in _SPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name


def _squeezed(name: str) -> str:
    if ")::" in name.replace("(anonymous namespace)", ""):
        # With a lambda or a local class among the template arguments, the demanglers disagree on the parameters.
        parts = signatures.parse(name)
        name = f"{parts.scope}{parts.base_name}<{','.join(parts.template_args)}>"
    return _INNER_RETURN_TYPE.sub("", name).replace(" ", "")


class Names:
    """Looks names up in a table of kernels, and returns row positions."""

    def __init__(self, kernels: pd.DataFrame) -> None:
        self._kernels = kernels
        self._rows_by = cache(lambda column: kernels.groupby(column, observed=True, sort=False).indices)
        self._spelling = cache(lambda code: _squeezed(kernels["signature"].array.categories[code]))
        self.find = cache(self._find)

    def _find(self, traced: str, symbol: str | None) -> np.ndarray:
        nothing = np.empty(0, np.intp)
        if symbol:  # it is exact, so a like name must not stand in for it
            return self._rows_by("symbol").get(plain(symbol), nothing)
        name = plain(traced)
        for column in ("symbol", "signature", "base_name"):
            if (rows := self._rows_by(column).get(name)) is not None:
                return rows
        siblings = self._rows_by("base_name").get(base_name(name), nothing)
        codes, wanted = self._kernels["signature"].array.codes[siblings], _squeezed(_as_llvm(name))
        equal = [code for code in np.unique(codes).tolist() if self._spelling(code) == wanted]
        return siblings[np.isin(codes, equal)]
