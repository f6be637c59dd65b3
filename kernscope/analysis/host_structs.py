"""The host's side of a launch: a C struct, a ctypes Structure and a numpy dtype that match a kernel's arguments.

All three are packed, with their padding spelled out, so that no host's rules of alignment can move a field.
"""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from kernscope.analysis import identifiers
from kernscope.analysis.kernargs import Kernargs, Part
from kernscope.errors import UsageError
from kernscope.formats.c_types import Type
from kernscope.text import clip

_BYTE = Type(None, 1, "unsigned")
_C_PRELUDE = """\
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#if !defined(__cplusplus) && !defined(static_assert)
#define static_assert _Static_assert
#endif
"""
# By numpy's code. Neither C nor ctypes has a portable 16-bit float, so there its bits are a uint16.
_HOST_TYPES: dict[str, tuple[str, Any]] = {
    **{f"i{bits // 8}": (f"int{bits}_t", getattr(ctypes, f"c_int{bits}")) for bits in (8, 16, 32, 64)},
    **{f"u{bits // 8}": (f"uint{bits}_t", getattr(ctypes, f"c_uint{bits}")) for bits in (8, 16, 32, 64)},
    "b1": ("bool", ctypes.c_bool),
    "f2": ("uint16_t", ctypes.c_uint16),
    "f4": ("float", ctypes.c_float),
    "f8": ("double", ctypes.c_double),
}


class Field(NamedTuple):
    """A field of a generated struct: a number, a pointer or a struct, or an array of such."""

    name: str
    offset: int  # within its struct
    shape: tuple[int, ...]
    element: Type
    fields: list["Field"]  # if the element is a struct
    part: Part  # the bytes that it stands for

    @property
    def is_padding(self) -> bool:
        return self.part.type is None

    @property
    def is_pointer(self) -> bool:
        return self.element.form == "pointer" and self.element.size == 8

    @property
    def code(self) -> str:
        return {"signed": "i", "float": "f", "bool": "b"}.get(self.element.form, "u") + str(self.element.size)


def fields_of(kernargs: Kernargs, hidden: bool) -> list[Field]:
    """Return fields that cover the explicit arguments, or the whole segment, without a gap."""
    end = kernargs.size if hidden else kernargs.explicit_end()
    return _fields([part for part in kernargs.parts() if part.offset < end], None)


def _fields(parts: list[Part], within: Part | None) -> list[Field]:
    start, prefix = (within.offset, len(within.name) + 1) if within else (0, 0)
    named = [part for part in parts if part.type]
    names = iter(
        identifiers.distinct(
            [part.name[prefix:] if within or part.is_named else None for part in named],
            [f"member{index}" if within else f"arg{part.position}" for index, part in enumerate(named)],
        )
    )
    fields = []
    for part in parts:
        offset = part.offset - start
        if part.type is None:
            name = f"_{'pad' if part.role == 'padding' else 'reserved'}{offset}"
            fields.append(Field(name, offset, (part.size,), _BYTE, [], part))
            continue
        shape, element = [], part.type
        while element.element:
            shape.append(element.size // element.element.size)
            element = element.element
        first = part._replace(size=element.size, type=element)
        inside = first.inside() if part.inside() else []
        if not inside and element.form in ("struct", "union", "bits", "opaque"):
            if element.size in (1, 2, 4, 8) and part.offset % element.size == 0:
                element = Type(None, element.size, "unsigned")
            else:
                shape, element = [*shape, element.size], _BYTE
        fields.append(Field(next(names), offset, tuple(shape), element, _fields(inside, first), part))
    return fields


def _struct_name(kernargs: Kernargs) -> str:
    return identifiers.identifier(kernargs.row["base_name"][:50], "kernel").rstrip("_") + "_args"


def _size(fields: list[Field]) -> int:
    return sum(field.part.size for field in fields)


def c_struct(kernargs: Kernargs, hidden: bool, name: str | None) -> str:
    """Return a header's worth of C11 that is also C++11."""
    fields = fields_of(kernargs, hidden)
    if name is None:
        name = _struct_name(kernargs)
    elif not isinstance(name, str) or identifiers.identifier(name, "?") != name or name == "?":
        raise UsageError(f"{name!r} cannot be the name of a C struct.")
    what = "The kernarg segment" if hidden else "The explicit arguments"
    lines = [f"// {what} of {identifiers.comment(clip(kernargs.title, 160))}."]
    lines += [f"// {identifiers.comment(kernargs.note)}"] if kernargs.note else []
    if not fields:
        return "\n".join([*lines, "// There are none, and C has no empty struct.", f"typedef struct {name} {name};\n"])
    declared = list(_declarations(fields, "  "))
    width = max(len(code) for code, _ in declared)
    lines += [_C_PRELUDE, "#pragma pack(push, 1)", f"typedef struct {name} {{"]
    lines += [f"{code:{width}}  // {remark}" if remark else code for code, remark in declared]
    lines += [f"}} {name};", "#pragma pack(pop)", ""]
    lines.append(f'static_assert(sizeof({name}) == {_size(fields)}, "the size must match the kernel");')
    for path, offset in paths(fields):
        lines.append(f'static_assert(offsetof({name}, {path}) == {offset}, "{path}");')
    return "\n".join(lines) + "\n"


def paths(fields: list[Field], prefix: str = "") -> Iterator[tuple[str, int]]:
    """Yield the name and the offset in the segment of each field that is no padding, at every level."""
    for field in fields:
        if not field.is_padding:
            yield prefix + field.name, field.part.offset
            yield from paths(field.fields, f"{prefix}{field.name}{'[0]' * len(field.shape)}.")


def _declarations(fields: list[Field], indent: str) -> Iterator[tuple[str, str]]:
    for field in fields:
        declarator = field.name + "".join(f"[{count}]" for count in field.shape)
        known = [field.part.type_name] if field.part.role == "hidden" else [field.part.type_name or "type not recorded"]
        known += [] if field.part.is_named else ["name not recorded"]
        remark = ", ".join(filter(None, [f"at {field.part.offset}", *known]))
        remark = "" if field.is_padding else clip(identifiers.comment(remark), 90).replace("…", "...")
        if field.fields:
            yield f"{indent}struct {{", ""
            yield from _declarations(field.fields, indent + "  ")
            yield f"{indent}}} {declarator};", remark
        elif field.is_pointer:
            is_const = (field.element.name or "").endswith(" const*")
            yield f"{indent}{'const ' * is_const}void *{declarator};", remark
        else:
            yield f"{indent}{_HOST_TYPES[field.code][0]} {declarator};", remark


class _Arguments(ctypes.Structure):
    """Takes positional values in the kernel's order, so that the caller need not know where the padding is."""

    __slots__ = ()  # a misspelt field is an error, not a new attribute

    def __init__(self, /, *values: Any, **named: Any) -> None:
        names = [field[0] for field in self._fields_ if not field[0].startswith("_")]
        if len(values) > len(names):
            raise TypeError(f"{type(self).__name__} has {len(names)} fields, but {len(values)} values were given")
        super().__init__(**dict(zip(names, values, strict=False)), **named)


def ctypes_struct(kernargs: Kernargs, hidden: bool) -> type[ctypes.Structure]:
    return _structure(_struct_name(kernargs), fields_of(kernargs, hidden))


def _structure(name: str, fields: list[Field]) -> type[ctypes.Structure]:
    declared = []
    for field in fields:
        if field.fields:
            made: Any = _structure(field.name, field.fields)
        else:
            made = ctypes.c_void_p if field.is_pointer else _HOST_TYPES[field.code][1]
        for count in reversed(field.shape):
            made = made * count
        declared.append((field.name, made))
    return type(name, (_Arguments,), {"__slots__": (), "_pack_": 1, "_layout_": "ms", "_fields_": declared})


def numpy_dtype(kernargs: Kernargs, hidden: bool) -> np.dtype:
    return _dtype(fields_of(kernargs, hidden))


def _dtype(fields: list[Field]) -> np.dtype:
    real = [field for field in fields if not field.is_padding]
    return np.dtype(
        {
            "names": [field.name for field in real],
            "formats": [np.dtype((_dtype(f.fields) if f.fields else f"<{f.code}", f.shape)) for f in real],
            "offsets": [field.offset for field in real],
            "itemsize": _size(fields),
        }
    )
