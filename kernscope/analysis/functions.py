"""The table of functions that are no kernels, built on demand."""

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.contents import Contents
from kernscope.analysis.naming import names_of
from kernscope.formats.records import Function


def table(contents: Contents) -> pd.DataFrame:
    found, code_objects = contents.found, contents.code_objects
    functions = [function for item in found for function in item.code.functions]
    owners = np.repeat(np.arange(len(found)), [len(item.code.functions) for item in found])
    codes, symbols = frames.factorize(function.symbol for function in functions)
    names = names_of(symbols)
    data = {name: [getattr(function, name) for function in functions] for name in Function.__struct_fields__}
    taken = {name: code_objects[name].array.take(owners) for name in ("arch", "file")}
    named = {"signature": frames.texts(names.signature, codes), "name": frames.texts(names.name, codes)}
    return frames.table(columns.FUNCTIONS, {**data, **taken, **named, "code_object": owners})
