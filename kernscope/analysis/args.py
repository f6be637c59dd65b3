"""The table of arguments, expanded on demand from the distinct layouts."""

from itertools import chain

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import arg_types, frames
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
    rows = frames.expand(lengths, layout_of)
    data = {str(name): values.array.take(rows) for name, values in distinct.items()}
    types = _types(kernels["signature"].array, layouts, layout_of)
    return frames.table(columns.ARGS, data | {"kernel": np.repeat(labels, counts), "type": types})


def _types(signatures: pd.Categorical, layouts: list[tuple[Arg, ...]], layout_of: np.ndarray) -> pd.Categorical:
    """Line each distinct list of parameters up with each of its layouts, once."""
    used, signature_of = np.unique(signatures.codes, return_inverse=True)
    list_of, lists = frames.factorize(map(arg_types.parameter_list, signatures.categories[used].tolist()))
    pairs, pair_of = np.unique(list_of[signature_of] << 32 | layout_of, return_inverse=True)
    types = [arg_types.line_up(lists[pair >> 32], layouts[pair & 0xFFFFFFFF]) for pair in pairs.tolist()]
    lengths = np.array([len(names) for names in types], np.intp)
    return frames.texts(list(chain.from_iterable(types)), frames.expand(lengths, pair_of))


def _distinct_rows(layouts: list[tuple[Arg, ...]]) -> pd.DataFrame:
    args = [arg for layout in layouts for arg in layout]
    plain = ("offset", "size", "kind", "hidden", "address_space", "pointee_align")
    data = {name: [getattr(arg, name) for arg in args] for name in plain}
    data["position"] = [position for layout in layouts for position in range(len(layout))]
    data["name"] = [arg.kind if arg.hidden else arg.name for arg in args]
    data["access"] = [arg.access or arg.actual_access for arg in args]
    for qualifier in ("is_const", "is_restrict", "is_volatile"):  # metadata that gives types leaves out the false ones
        data[qualifier] = [bool(getattr(arg, qualifier)) if arg.type else getattr(arg, qualifier) for arg in args]
    return frames.table(columns.ARGS, data)
