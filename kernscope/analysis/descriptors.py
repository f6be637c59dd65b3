"""Kernel descriptors as a table, as one kernel's list of fields, and as assembler directives."""

import re

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.case import Row
from kernscope.analysis.contents import Contents
from kernscope.errors import NotRecordedError
from kernscope.formats import descriptor, directives, kernel_code
from kernscope.formats.descriptor import RSRC1, RSRC2, RSRC3, Field
from kernscope.hardware.processors import PROCESSORS

_WORDS = (
    Field("compute_pgm_rsrc1", RSRC1, 0, 32, "", "The whole register"),
    Field("compute_pgm_rsrc2", RSRC2, 0, 32, "", "The whole register"),
)
_RSRC3 = Field(
    "compute_pgm_rsrc3", RSRC3, 0, 32, "", "The whole register", lambda p: p.agprs == "shared" or p.generation >= 10
)
# By the record's size.
KINDS = {
    descriptor.SIZE: ("kernel_descriptor_t", (*descriptor.FIELDS, *_WORDS, _RSRC3)),
    kernel_code.SIZE: ("amd_kernel_code_t", (*kernel_code.FIELDS, *_WORDS)),
}
FROM_KERNELS = ("name", "arch", "allocated_vgprs", "allocated_sgprs", "wave_size")


def table(contents: Contents, kernels: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each field, NA where a row's processor or kind of record lacks it."""
    kernels = kernels[contents.descriptors.sizes_of(kernels.index.to_numpy()) > 0]
    labels = kernels.index.to_numpy()
    sizes, raw = contents.descriptors.sizes_of(labels), contents.descriptors.of_each(labels)
    arch = kernels["arch"].array
    processors = [*map(PROCESSORS.get, arch.categories), None]
    data = {}
    for size, (_, fields) in KINDS.items():
        if size != descriptor.SIZE and size not in sizes:
            continue
        for field in fields:
            has_field = np.array([bool(descriptor.fields_for((field,), processor)) for processor in processors])
            rows = (sizes == size) & has_field[arch.codes]
            if field.name not in data:
                data[field.name] = frames.integers(field.of_each(raw), rows)
            elif rows.any():
                data[field.name][rows] = field.of_each(raw)[rows]
    kind = frames.coded((sizes != descriptor.SIZE).astype(np.int8), [name for name, _ in KINDS.values()])
    leading = {name: kernels[name].array for name in FROM_KERNELS}
    return pd.DataFrame({**leading, "kind": kind, **data}, kernels.index, copy=False)


def _record(contents: Contents, label: int, row: Row) -> bytes:
    if not (data := contents.descriptors.of(label)):
        raise NotRecordedError(f"{row['file']} records no kernel descriptor for {row['name']}.")
    return data


def of_kernel(contents: Contents, label: int, row: Row) -> pd.DataFrame:
    """Return one kernel's fields in the order of their bits."""
    data = _record(contents, label, row)
    fields = descriptor.fields_for(KINDS[len(data)][1], PROCESSORS.get(row["arch"]))
    rows = [
        (field.name, field.of(data), _position(field, len(data)), field.meaning + _decoded(field, data, row))
        for field in sorted(fields, key=lambda field: (field.offset, field.shift, -field.width))
    ]
    return pd.DataFrame(rows, columns=["field", "value", "position", "meaning"])


def _position(field: Field, size: int) -> str:
    is_word = field.offset in descriptor.WORDS and (size == descriptor.SIZE or RSRC1 <= field.offset <= 56)
    if not is_word or field.width == 32:
        return f"byte {field.offset}"
    last = f"–{field.shift + field.width - 1}" if field.width > 1 else ""
    return f"{descriptor.WORDS[field.offset]} bit{'s' if last else ''} {field.shift}{last}"


def _decoded(field: Field, data: bytes, row: Row) -> str:
    """Say what an encoded value stands for."""
    if field.name.startswith("compute_pgm_rsrc"):
        return f": {field.of(data):#010x}"
    stands_for = {
        "granulated_workitem_vgpr_count": (row["allocated_vgprs"], "{} VGPRs"),
        "granulated_wavefront_sgpr_count": (row["allocated_sgprs"], "{} SGPRs"),
        "accum_offset": ((field.of(data) + 1) * 4, "AGPRs start at register {}"),
    }
    number, words = stands_for.get(field.name, (None, ""))
    return "" if number is None else f": {words.format(number)}"


def directives_of(contents: Contents, label: int, row: Row) -> str:
    data = _record(contents, label, row)
    if len(data) != descriptor.SIZE:
        raise NotRecordedError(f"{row['name']} has an amd_kernel_code_t, which .amdhsa_kernel cannot describe.")
    if row["arch"] not in PROCESSORS:
        raise NotRecordedError(f"kernscope does not know which directives {row['arch']} takes.")
    return directives.to_text(row["symbol"], data, PROCESSORS[row["arch"]], row["vgprs"], row["sgprs"])


def listing_of(contents: Contents, row: Row) -> str:
    """Cut one function out of `.AMDGPU.disasm`, in which its label is followed by those of its blocks."""
    text = contents.found[row["code_object"]].code.listing
    found = re.search(rf"^{re.escape(row['symbol'])}:\n(?:BB\d+_\d+:\n|(?!\S+:$).*\n)*", text, re.MULTILINE)
    if found is None:
        raise NotRecordedError(f"{row['file']} keeps no listing of {row['name']}: see disassemble().")
    return found[0]
