"""One kernel's kernarg segment as a table that covers every byte."""

from collections.abc import Sequence

import pandas as pd

from kernscope.analysis import segment
from kernscope.formats.records import Arg

_DTYPES = {"offset": "int64", "size": "int64", "name": object, "role": object, "kind": object, "type": object}


def layout(args: Sequence[Arg] | None, size: int | None) -> pd.DataFrame:
    """Return a row for each argument and each gap. Where the format records no arguments, the role is NA."""
    rows: list[tuple[object, ...]] = []
    if args is None:
        rows = [(0, size, "(not recorded)", None, None, None)] if size else []
    else:
        for offset, length, role, position in segment.divide(args, segment.extent(args) if size is None else size):
            if position is None:
                rows.append((offset, length, f"({role})", role, None, None))
            else:
                arg = args[position]
                name = arg.kind if arg.hidden else arg.name or f"<arg {position}>"
                rows.append((offset, length, name, role, arg.kind, arg.type))
    return pd.DataFrame(rows, columns=list(_DTYPES)).astype(_DTYPES)
