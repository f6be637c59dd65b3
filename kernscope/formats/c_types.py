"""A C type, reduced to what decides the meaning of its bytes."""

from __future__ import annotations

from typing import NamedTuple

INTEGERS = ("signed", "unsigned", "bool")
FLOATS = ("float", "bfloat")


class Type(NamedTuple):
    """`form` is one of `INTEGERS` or `FLOATS`, or "pointer", "bits", "array", "struct", "union" or "opaque"."""

    name: str | None
    size: int
    form: str = "opaque"
    members: tuple[Member, ...] = ()  # of a struct, in order and without overlap; of a union, its alternatives
    element: Type | None = None
    length: int = 0  # in elements. A vector of three takes the room of four
    constants: tuple[tuple[int, str], ...] = ()  # of an enum: value, name
    bit_fields: tuple[BitField, ...] = ()  # those that share these bytes


class Member(NamedTuple):
    name: str
    offset: int
    type: Type


class BitField(NamedTuple):
    name: str
    shift: int
    width: int
    is_signed: bool


def array(name: str | None, element: Type, count: int, size: int | None = None) -> Type:
    """Return an array or a vector. If its elements have no size or do not fit, it is opaque."""
    size = element.size * count if size is None else size
    if not element.size or not 0 < element.size * count <= size or size % element.size:
        return Type(name, size)
    return Type(name, size, "array", element=element, length=count)


def scalar(name: str | None, size: int, form: str) -> Type:
    """Return a number or a pointer. One of a width that hosts have no type for is mere bits."""
    widths = {"float": (2, 4, 8), "bfloat": (2,), "pointer": (4, 8), "bool": (1,)}.get(form, (1, 2, 4, 8))
    return Type(name, size, form if size in widths or form == "opaque" else "bits")
