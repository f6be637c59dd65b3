"""The table of arguments, expanded on demand from the distinct layouts."""

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.contents import Contents
from kernscope.formats.records import Arg


def table(contents: Contents, kernels: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each argument of each of these kernels."""
    labels = kernels.index.to_numpy()
    used, layout_of = np.unique(contents.layout_of[labels], return_inverse=True)
    layouts = [contents.layouts[index] or () for index in used]
    distinct = _distinct_rows(layouts)
    lengths = np.array([len(layout) for layout in layouts], np.intp)
    counts = lengths[layout_of]
    starts = (np.cumsum(lengths) - lengths)[layout_of]
    rows = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    data = {str(name): values.array.take(rows) for name, values in distinct.items()}
    return frames.table(columns.ARGS, data | {"kernel": np.repeat(labels, counts)})


def _distinct_rows(layouts: list[tuple[Arg, ...]]) -> pd.DataFrame:
    args = [arg for layout in layouts for arg in layout]
    plain = ("type", "offset", "size", "kind", "hidden", "address_space", "pointee_align")
    data = {name: [getattr(arg, name) for arg in args] for name in plain}
    data["position"] = [position for layout in layouts for position in range(len(layout))]
    data["name"] = [arg.kind if arg.hidden else arg.name for arg in args]
    data["access"] = [arg.access or arg.actual_access for arg in args]
    for qualifier in ("is_const", "is_restrict", "is_volatile"):  # metadata that gives types leaves out the false ones
        data[qualifier] = [bool(getattr(arg, qualifier)) if arg.type else getattr(arg, qualifier) for arg in args]
    return frames.table(columns.ARGS, data)
