"""The tree of DWARF entries in one code object, with each entry parsed only when it is asked for.

pyelftools parses an entry in tens of microseconds, and clang writes no sibling links, so finding one function
by walking with it takes seconds in a large object. One pass here steps over the attributes unread and notes
where each entry is; pyelftools then parses the few that matter.
"""

import inspect
import io
import struct
from collections import defaultdict
from typing import Any

from elftools.dwarf.die import DIE
from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

from kernscope import limits
from kernscope.binary import elf
from kernscope.binary.span import Span
from kernscope.containers import compression
from kernscope.errors import FormatError

_SECTIONS = ("info", "abbrev", "str", "str_offsets", "line_str", "addr", "loclists", "rnglists")
_SHF_COMPRESSED = 0x800
_CHDR = struct.Struct("<I4xQ8x")
_DECOMPRESSORS = {1: compression.open_zlib, 2: compression.open_zstd}
_RELA = struct.Struct("<QIIq")
_RELOCATED_BYTES = {3: 8, 6: 4}  # R_AMDGPU_ABS64, R_AMDGPU_ABS32

# The widths of attribute values: DWARF 5, section 7.5.6.
_FIXED = {
    0: "flag_present implicit_const",
    1: "data1 ref1 flag strx1 addrx1",
    2: "data2 ref2 strx2 addrx2",
    3: "strx3 addrx3",
    4: "data4 ref4 strx4 addrx4 ref_sup4",
    8: "data8 ref8 ref_sig8 ref_sup8",
    16: "data16",
}
_NUMBER, _STRING, _BLOCK = -1, -2, -3  # a positive step is the width of a block's length
_VARIABLE = {
    _NUMBER: "udata sdata ref_udata strx addrx loclistx rnglistx",
    _STRING: "string",
    _BLOCK: "block exprloc",
    **{width: f"block{width}" for width in (1, 2, 4)},
}
_STEP_OF = {form: step for step, forms in _VARIABLE.items() for form in forms.split()}
_WIDTH_OF = {form: width for width, forms in _FIXED.items() for form in forms.split()}
# Pairs of fixed bytes and the variable value after them, the fixed bytes at the end, has children, is a function.
_Plan = tuple[list[tuple[int, int]], int, bool, bool]


class Tree:
    """Empty if the image has no DWARF. Damage raises whatever pyelftools raises: see `dwarf.Debug`."""

    def __init__(self, data: bytes) -> None:
        self._functions: list[int] = []
        self._parent: dict[int, int] = {}
        self._children: dict[int, list[int]] = defaultdict(list)
        sections = _read_sections(elf.Elf(Span.of(data)))
        if not sections.get("info"):
            return
        given: dict[str, Any] = dict.fromkeys(inspect.signature(DWARFInfo).parameters)
        given["config"] = DwarfConfig(little_endian=True, machine_arch="AMDGPU", default_address_size=8)
        for name, contents in sections.items():
            given[f"debug_{name}_sec"] = DebugSectionDescriptor(io.BytesIO(contents), name, 0, len(contents), 0)
        self._info = DWARFInfo(**given)
        for unit in self._info.iter_CUs():
            self._skim(unit, sections["info"])

    def functions(self) -> list[DIE]:
        """Return the functions that have code of their own."""
        return [self._info.get_DIE_from_refaddr(offset) for offset in self._functions]

    def children(self, entry: DIE) -> list[DIE]:
        return [entry.cu.get_DIE_from_refaddr(offset) for offset in self._children.get(entry.offset, ())]

    def parent(self, entry: DIE) -> DIE | None:
        offset = self._parent.get(entry.offset)
        return entry.cu.get_DIE_from_refaddr(offset) if offset else None

    def _skim(self, unit: Any, data: bytes) -> None:
        at, end = unit.cu_die_offset, min(unit.cu_offset + unit.size, len(data))
        plans: dict[int, _Plan] = {}
        parent, parent_of, children = 0, self._parent, self._children
        while at < end:
            entry, code = at, data[at]
            at += 1
            if code > 127:
                code, at = _number(data, entry)
            if not code:
                parent = parent_of.get(parent, 0)
                continue
            if code not in plans:
                plans[code] = _plan(unit, code)
            steps, tail, has_children, is_function = plans[code]
            for fixed, step in steps:
                at += fixed
                if step == _STRING:
                    at = data.index(0, at) + 1
                elif step > 0:
                    at += step + int.from_bytes(data[at : at + step], "little")
                else:
                    length, at = _number(data, at)
                    at += length if step == _BLOCK else 0
            at += tail
            parent_of[entry] = parent
            children[parent].append(entry)
            if is_function:
                self._functions.append(entry)
            if has_children:
                parent = entry
        if at != unit.cu_offset + unit.size:
            raise FormatError("an entry runs past the end of its unit")


def _number(data: bytes, start: int) -> tuple[int, int]:
    """Return an unsigned LEB128, and where it ends."""
    if data[start] < 128:
        return data[start], start + 1
    value = 0
    for index, byte in enumerate(data[start : start + 20]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, start + index + 1
    raise FormatError("a number has no end")


def _plan(unit: Any, code: int) -> _Plan:
    declaration = unit.get_abbrev_table().get_abbrev(code)
    attributes = list(declaration.iter_attr_specs())
    limits.enforce(len(attributes), 256, "attributes of one entry")
    offset_size, address_size = unit.dwarf_format() // 8, unit["address_size"]
    widths = _WIDTH_OF | dict.fromkeys(("strp", "line_strp", "strp_sup", "sec_offset"), offset_size)
    widths |= {"addr": address_size, "ref_addr": address_size if unit["version"] == 2 else offset_size}
    steps, fixed = [], 0
    for _, spelled in attributes:
        form = str(spelled).removeprefix("DW_FORM_")
        if form in widths:
            fixed += widths[form]
        elif form in _STEP_OF:
            steps.append((fixed, _STEP_OF[form]))
            fixed = 0
        else:
            raise FormatError(f"an attribute has the unsupported form {spelled}")
    has_code = any(name in ("DW_AT_low_pc", "DW_AT_ranges") for name, _ in attributes)
    return steps, fixed, declaration.has_children(), has_code and declaration["tag"] == "DW_TAG_subprogram"


def _read_sections(image: elf.Elf) -> dict[str, bytes]:
    """Return the sections by their short names, unpacked and relocated. pyelftools knows no AMDGPU relocations."""
    found = {section.name: section for section in image.sections()}  # type units come first, and so are left out
    sections = {name: _unpacked(image, found[f".debug_{name}"]) for name in _SECTIONS if f".debug_{name}" in found}
    relocated = [name for name in ("info", "str_offsets") if name in sections and f".rela.debug_{name}" in found]
    values = image.symbol_table(elf.SHT_SYMTAB).value if relocated else []
    for name in relocated:
        data = bytearray(sections[name])
        for at, kind, symbol, addend in _RELA.iter_unpack(_unpacked(image, found[f".rela.debug_{name}"])):
            if (width := _RELOCATED_BYTES.get(kind)) and at + width <= len(data):
                data[at : at + width] = ((values[symbol] + addend) % 256**width).to_bytes(width, "little")
        sections[name] = bytes(data)
    return sections


def _unpacked(image: elf.Elf, section: elf.Section) -> bytes:
    span = image.span.part(section.offset, section.size, section.name)
    if not section.flags & _SHF_COMPRESSED:
        return span.read(0, span.size, section.name)
    method, size = span.unpack(_CHDR, 0, section.name)
    limits.enforce(size, min(limits.READ_BYTES, 50 * image.span.size), f"bytes in {section.name}")
    with _DECOMPRESSORS[method](span.part(_CHDR.size, span.size - _CHDR.size, section.name)) as stream:
        return stream.read(size)
