"""The names and types of one kernel's parameters, from DWARF.

Types are spelled as LLVM's demangler spells them, so that a kernel reads the same with and without DWARF.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from elftools.dwarf.die import DIE

from kernscope import limits
from kernscope.errors import FormatError
from kernscope.formats import c_types
from kernscope.formats.c_types import BitField, Member, Type
from kernscope.formats.dwarf_tree import Tree
from kernscope.text import clip

_MOST_STEPS = 100_000  # entries looked at for one kernel
_DEEPEST = 100
_LONGEST_NAME = 2000
_FORMS = {2: "bool", 4: "float", 5: "signed", 6: "signed", 7: "unsigned", 8: "unsigned", 16: "unsigned"}  # DW_ATE_*
_COMPLEX = 3
_SHORT_POINTERS = (2, 3, 5)  # address classes: region, local, private
_POINTERS = {"pointer_type": "*", "reference_type": "&", "rvalue_reference_type": "&&"}
_QUALIFIERS = {"const_type": " const", "volatile_type": " volatile", "restrict_type": "", "atomic_type": ""}
_RECORDS = ("structure_type", "class_type", "union_type")


class Parameter(NamedTuple):
    name: str | None
    type: Type  # its size is 0 if DWARF does not give one


class Debug:
    """The DWARF of one code object. Any damage raises `FormatError`."""

    def __init__(self, image: bytes) -> None:
        with _untrusted():
            self._tree = Tree(image)
            self._functions = {
                name: function
                for function in self._tree.functions()
                if (name := _inherited_text(function, "linkage_name") or _inherited_text(function, "name"))
            }

    def parameters(self, symbol: str) -> list[Parameter] | None:
        """Return a kernel's parameters, or None if DWARF does not describe the kernel."""
        if symbol not in self._functions:
            return None
        with _untrusted():
            # An inlined copy's origin lists every parameter, while the function itself may leave some out.
            function = _target(self._functions[symbol], "abstract_origin") or self._functions[symbol]
            reader = _Reader(self._tree)
            return [
                Parameter(_text(entry, "name"), reader.type(_unqualified(_target(entry, "type")), 0))
                for entry in reader.children(function, "formal_parameter")
            ]


@contextmanager
def _untrusted() -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except Exception as error:  # on damage, pyelftools raises anything from AssertionError to OverflowError
        raise FormatError(clip(f"{type(error).__name__}: {error}", 120)) from error


class _Reader:
    """Turns entries into types, within a budget: references can form cycles, or double at every level."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._steps = tree, 0

    def children(self, entry: DIE, *tags: str) -> list[DIE]:
        children = self._tree.children(entry)
        self._spend(len(children), 0)
        return [child for child in children if _tag(child) in tags]

    def type(self, entry: DIE | None, depth: int) -> Type:
        self._spend(1, depth)
        if entry is None:
            return Type("void", 0)
        tag, name, size = _tag(entry), self._name(entry, depth), _number(entry, "byte_size") or 0
        if tag == "typedef" or tag in _QUALIFIERS:
            return self.type(_target(entry, "type"), depth + 1)._replace(name=name)
        if tag in _POINTERS:
            is_short = _number(entry, "address_class") in _SHORT_POINTERS
            return c_types.scalar(name, size or (4 if is_short else 8), "pointer")
        if tag == "base_type":
            encoding = _number(entry, "encoding") or 0
            if encoding == _COMPLEX:
                return c_types.array(name, c_types.scalar(None, size // 2, "float"), 2)
            return c_types.scalar(name, size, "bfloat" if name == "__bf16" else _FORMS.get(encoding, "opaque"))
        if tag == "enumeration_type":
            base = self.type(_target(entry, "type"), depth + 1)
            values = [(_number(e, "const_value"), _text(e, "name")) for e in self.children(entry, "enumerator")]
            constants = tuple((value, word) for value, word in values if value is not None and word)
            form = base.form if base.form in c_types.INTEGERS else "signed"
            return c_types.scalar(name, size or base.size, form)._replace(constants=constants)
        if tag == "array_type":
            element = self.type(_target(entry, "type"), depth + 1)
            outer, *inner = self._counts(entry) or [0]
            for count in reversed(inner):
                element = c_types.array(None, element, count)
            self._spend(len(inner), depth + len(inner))
            return c_types.array(name, element, outer, size or None)
        return self._record(entry, name, size, depth) if tag in _RECORDS and size > 0 else Type(name, size)

    def _record(self, entry: DIE, name: str, size: int, depth: int) -> Type:
        """Take the members of bases and of nameless structs as the record's own, as C++ does."""
        members: list[Member] = []
        for child in self.children(entry, "member", "inheritance"):
            if "DW_AT_declaration" in child.attributes:  # static
                continue
            own, word = self.type(_target(child, "type"), depth + 1), _text(child, "name")
            offset = _number(child, "data_member_location")
            if offset is None and "DW_AT_data_member_location" in child.attributes:  # a virtual base
                return Type(name, size)
            if "DW_AT_bit_size" in child.attributes:
                _add_bit_field(members, child, own)
            elif word is None and own.form == "struct":
                members += [member._replace(offset=member.offset + (offset or 0)) for member in own.members]
            elif own.size:
                word = word or "|".join(member.name for member in own.members) or own.name
                members.append(Member(clip(word or "", _LONGEST_NAME), offset or 0, own))
            elif own.name is None or not own.name.endswith("[0]"):  # only declared: its bytes would pass for a hole
                return Type(name, size)
        self._spend(len(members), depth)
        members.sort(key=lambda member: member.offset)
        if any(not 0 <= member.offset <= size - member.type.size < size for member in members):
            return Type(name, size)
        if _tag(entry) == "union_type":
            return Type(name, size, "union", tuple(members))
        if _overlap(members):  # [[no_unique_address]] lays empty members over others
            members = [member for member in members if member.type.members or member.type.form != "struct"]
        return Type(name, size) if _overlap(members) else Type(name, size, "struct", tuple(members))

    def _name(self, entry: DIE | None, depth: int) -> str:
        self._spend(1, depth)
        if entry is None:
            return "void"
        tag = _tag(entry)
        if tag == "array_type":
            suffix = "".join(f"[{count}]" for count in self._counts(entry))
        elif tag in _POINTERS or tag in _QUALIFIERS:
            suffix = (_POINTERS | _QUALIFIERS)[tag]
        else:
            name = _text(entry, "name") or f"({tag.removesuffix('_type').replace('_', ' ')})"
            scope = self._tree.parent(entry)
            if scope is not None and _tag(scope) in ("namespace", *_RECORDS) and _text(scope, "name"):
                name = f"{self._name(scope, depth + 1)}::{name}"
            return clip(name, _LONGEST_NAME)
        return clip(self._name(_target(entry, "type"), depth + 1) + suffix, _LONGEST_NAME)

    def _counts(self, array: DIE) -> list[int]:
        ranges = [(_number(e, "count"), _number(e, "upper_bound")) for e in self.children(array, "subrange_type")]
        limits.enforce(len(ranges), _DEEPEST, "dimensions of an array")
        return [max(count or (0 if last is None else last + 1), 0) for count, last in ranges]

    def _spend(self, steps: int, depth: int) -> None:
        self._steps += steps
        limits.enforce(self._steps, _MOST_STEPS, "entries that describe one kernel's parameters")
        limits.enforce(depth, _DEEPEST, "levels of types within types")


def _overlap(members: list[Member]) -> bool:
    return any(first.offset + first.type.size > second.offset for first, second in pairwise(members))


def _add_bit_field(members: list[Member], entry: DIE, own: Type) -> None:
    """Bit fields that share a byte become one member."""
    name, width, start = _text(entry, "name"), _number(entry, "bit_size") or 0, _number(entry, "data_bit_offset")
    if start is None:  # the older way counts down from the top of a unit of storage
        top = 8 * ((_number(entry, "data_member_location") or 0) + (_number(entry, "byte_size") or own.size))
        from_top = _number(entry, "bit_offset") or 0
        start = top - width - (from_top - (1 << 64) if from_top >> 63 > 0 else from_top)
    if not name or width <= 0:
        return
    offset, fields = start // 8, ()  # type: int, tuple[BitField, ...]
    if members and members[-1].type.bit_fields and members[-1].offset <= offset < _end(members[-1]):
        offset, fields = members[-1].offset, members.pop().type.bit_fields
    fields += (BitField(name, start - 8 * offset, width, own.form == "signed"),)
    limits.enforce(len(fields), 256, "bit fields in a row")
    size = (start + width + 7) // 8 - offset
    spelled = f"bits {'+'.join(str(field.width) for field in fields)}"
    members.append(Member("|".join(f.name for f in fields), offset, Type(spelled, size, "bits", bit_fields=fields)))


def _end(member: Member) -> int:
    return member.offset + member.type.size


def _tag(entry: DIE) -> str:
    return str(entry.tag).removeprefix("DW_TAG_")


def _number(entry: DIE, name: str) -> int | None:
    value = getattr(entry.attributes.get(f"DW_AT_{name}"), "value", None)
    return int(value) if isinstance(value, int) and value.bit_length() <= 64 else None


def _text(entry: DIE, name: str) -> str | None:
    value = getattr(entry.attributes.get(f"DW_AT_{name}"), "value", None)
    return value[: limits.SYMBOL_CHARS].decode(errors="replace") or None if isinstance(value, bytes) else None


def _target(entry: DIE, name: str) -> DIE | None:
    return entry.get_DIE_from_attribute(f"DW_AT_{name}") if f"DW_AT_{name}" in entry.attributes else None


def _inherited_text(function: DIE, name: str) -> str | None:
    origin = _target(function, "abstract_origin") or function
    return _text(origin, name) or _text(_target(origin, "specification") or function, name)


def _unqualified(entry: DIE | None) -> DIE | None:
    """Drop the qualifiers of a parameter itself, which are no part of the function's type."""
    for _ in _QUALIFIERS:
        if entry is not None and _tag(entry) in _QUALIFIERS:
            entry = _target(entry, "type")
    return entry
