"""One kernel's kernarg segment as a table that covers every byte."""

from collections.abc import Sequence
from typing import Any, ClassVar

import pandas as pd

from kernscope.analysis import pahole
from kernscope.analysis.kernargs import Kernargs
from kernscope.report import Report

_DTYPES = {
    **dict.fromkeys(("offset", "size"), "int64"),
    **dict.fromkeys(("name", "role", "kind", "type"), object),
    "position": "Int64",
}
_NO_MEMBERS = "Only DWARF shows what is inside a struct: build with -g."
_ONLY_DECLARED = "DWARF declares a struct without describing it: build with -fstandalone-debug."


class Layout(pd.DataFrame):
    """A DataFrame that prints like pahole's output. Anything derived from it is a plain DataFrame."""

    _metadata: ClassVar[list[str]] = ["_made", "_text", "_remarks"]
    _made: Any = None  # a copy, which shows whether the user has changed the rows since
    _text = ""
    _remarks: Sequence[str] = ()

    def __repr__(self) -> str:
        return self._text if self._text and self.equals(self._made) else super().__repr__()

    def _repr_html_(self) -> str | None:
        table = self.astype(object).where(self.notna(), "")._repr_html_()
        return table and table + Report("", self._remarks).to_html()


def layout(
    kernargs: Kernargs, members: bool = False, remarks: Sequence[str] = (), kind: type[Layout] = Layout
) -> Layout:
    """Return a row for each argument and each gap. Where the format records no arguments, the role is NA."""
    if kernargs.args is None:
        return _frame(kind, [(0, kernargs.size, "(not recorded)", None, None, None, None)] if kernargs.size else [])
    if members:
        kernargs.require_members()
    parts = kernargs.parts(members)
    made = _frame(kind, [(p.offset, p.size, p.name, p.role, p.kind, p.type_name, p.position) for p in parts])
    if kernargs.note:
        remarks = [*remarks, kernargs.note]
    elif members and any(part.type and part.type.form == "opaque" and part.size > 8 for part in parts):
        remarks = [*remarks, _ONLY_DECLARED if kernargs.has_dwarf else _NO_MEMBERS]
    made._made, made._text, made._remarks = made.copy(), pahole.listing(kernargs, members, remarks), remarks
    return made


def _frame(kind: type[Layout], rows: list[tuple[Any, ...]]) -> Layout:
    columns = enumerate(_DTYPES.items())
    return kind({name: pd.Series([row[index] for row in rows], dtype=dtype) for index, (name, dtype) in columns})
