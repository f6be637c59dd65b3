"""Read the host's description of its arguments: a ctypes Structure, a numpy dtype or a `struct` format."""

import ctypes
import re
import struct
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from kernscope import limits
from kernscope.errors import UsageError

_LONGEST_ARRAY = 4096  # a longer one counts as plain bytes
_FORM_OF_CODE = {
    **dict.fromkeys("bhilqn", "signed"),
    **dict.fromkeys("BHILQNcu?", "unsigned"),
    **dict.fromkeys("efdg", "float"),
    **dict.fromkeys("PzZO", "pointer"),
}
_FORM_OF_KIND = {"i": "signed", "u": "unsigned", "b": "unsigned", "f": "float"}
_TAKES = "check_args takes a ctypes Structure, a structured numpy dtype or a struct format"


class Cell(NamedTuple):
    """One number or pointer, or a run of plain bytes, whose form is "bytes"."""

    name: str
    offset: int
    size: int
    form: str
    is_swapped: bool = False  # big-endian

    @property
    def end(self) -> int:
        return self.offset + self.size


class Host(NamedTuple):
    cells: list[Cell]  # by offset
    size: int
    offsets: dict[str, int]  # of each named field, at every level


def read(host: Any) -> Host:
    """Take a type or a value of it."""
    offsets: dict[str, int] = {}
    if isinstance(host, ctypes.Structure):
        host = type(host)
    elif isinstance(host, np.ndarray | np.void):
        host = host.dtype
    elif isinstance(host, struct.Struct):
        host = host.format
    if isinstance(host, str | bytes):
        text = host if isinstance(host, str) else host.decode("latin-1")
        try:
            size, cells = struct.calcsize(text), _of_format(text)
        except (struct.error, ValueError) as error:
            hint = " With a byte order such as <, write Q for a pointer." if "P" in text else ""
            raise UsageError(f"{text[:80]!r} is no struct format: {error}.{hint}") from None
    elif isinstance(host, np.dtype) and host.names is not None:
        size, cells = host.itemsize, _of_dtype(host, "", 0, offsets)
    elif isinstance(host, type) and issubclass(host, ctypes.Structure):
        size, cells = ctypes.sizeof(host), _of_ctype(host, "", 0, offsets)
    else:
        given = repr(host) if isinstance(host, type | np.dtype) else type(host).__name__
        raise UsageError(f"{_TAKES}, not {given}.")
    if size > limits.KERNARG_BYTES:
        raise UsageError(f"The host's struct has {size:,} bytes, which is more than any kernarg segment.")
    return Host(sorted((cell for cell in cells if cell.size), key=lambda cell: cell.offset), size, offsets)


def _of_format(text: str) -> Iterator[Cell]:
    order = text[0] if text[:1] in ("@", "=", "<", ">", "!") else "@"
    is_swapped = order in ">!" or (order != "<" and sys.byteorder == "big")
    at, number = 0, 0
    for digits, code in re.findall(r"(\d*)([A-Za-z?])", text):
        count, size = int(digits or 1), struct.calcsize(order + code)
        at = struct.calcsize(f"{order}{at}x0{code}")  # a count of 0 only aligns
        if code in "sp":
            count, size = 1, count
        if code == "x":
            at += count
            continue
        for _ in range(count):
            yield Cell(f"field {number} ({code})", at, size, _FORM_OF_CODE.get(code, "bytes"), is_swapped and size > 1)
            at, number = at + size, number + 1


def _of_dtype(dtype: np.dtype, name: str, at: int, offsets: dict[str, int]) -> Iterator[Cell]:
    if dtype.names is not None and dtype.fields is not None:
        for field in dtype.names:
            own, offset = dtype.fields[field][:2]
            path = f"{name}.{field}" if name else field
            offsets[path] = at + offset
            yield from _of_dtype(own, path, at + offset, offsets)
    elif dtype.subdtype and _is_worth_opening(dtype.base.itemsize, dtype.itemsize):
        for index, offset in enumerate(range(0, dtype.itemsize, dtype.base.itemsize)):
            yield from _of_dtype(dtype.base, f"{name}[{index}]", at + offset, offsets)
    elif dtype.kind == "c":
        yield from _of_dtype(np.dtype((f"{dtype.byteorder}f{dtype.itemsize // 2}", (2,))), name, at, offsets)
    else:
        yield Cell(name, at, dtype.itemsize, _FORM_OF_KIND.get(dtype.kind, "bytes"), dtype.str[0] == ">")


def _of_ctype(own: Any, name: str, at: int, offsets: dict[str, int]) -> Iterator[Cell]:
    size = ctypes.sizeof(own)
    if issubclass(own, ctypes.Structure):
        for base in reversed(own.__mro__):  # a subclass's fields follow those of its base
            # Of several fields with one name, only the last can be set: the others are padding.
            for field, inner, *bits in {each[0]: each for each in vars(base).get("_fields_", ())}.values():
                path, offset = f"{name}.{field}" if name else field, at + vars(base)[field].offset
                if bits:
                    yield Cell(path, offset, ctypes.sizeof(inner), "bytes")
                else:
                    offsets[path] = offset
                    yield from _of_ctype(inner, path, offset, offsets)
    elif issubclass(own, ctypes.Array) and _is_worth_opening(step := ctypes.sizeof(own._type_), size):
        for index, offset in enumerate(range(0, size, step)):
            yield from _of_ctype(own._type_, f"{name}[{index}]", at + offset, offsets)
    elif issubclass(own, ctypes.Array | ctypes.Union):
        yield Cell(name, at, size, "bytes")
    elif isinstance(code := getattr(own, "_type_", None), str):
        is_swapped = size > 1 and getattr(own, "__ctype_be__", None) is own
        yield Cell(name, at, size, _FORM_OF_CODE.get(code, "bytes"), is_swapped)
    else:
        yield Cell(name, at, size, "pointer")


def _is_worth_opening(element_size: int, size: int) -> bool:
    return 1 < element_size <= size <= element_size * _LONGEST_ARRAY
