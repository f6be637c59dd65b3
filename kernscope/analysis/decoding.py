"""Read captured kernarg bytes as named values."""

import struct
from typing import Any

import pandas as pd

from kernscope.analysis import hidden_args
from kernscope.analysis.kernargs import Kernargs, Part
from kernscope.errors import UsageError
from kernscope.formats.c_types import Type

_FLOAT_CODES = {2: "<e", 4: "<f", 8: "<d"}
_COLUMNS = ("offset", "size", "name", "role", "type", "value", "note")
_MOST_VALUES = 4096  # in one array or union; a larger one stays bytes


class Address(int):
    """An integer that shows in hexadecimal."""

    def __repr__(self) -> str:
        return hex(self)


def decode(kernargs: Kernargs, buffer: Any) -> pd.DataFrame:
    """Return a row for each argument or member, and for each gap that is not all zeros."""
    parts = kernargs.parts(members=True)
    try:
        view = memoryview(buffer)
    except (TypeError, ValueError):
        raise UsageError(
            f"decode_args takes bytes, a ctypes Structure or a numpy array, not {type(buffer).__name__}."
            + " For hexadecimal text, use bytes.fromhex()." * isinstance(buffer, str)
        ) from None
    with view:
        data = view.tobytes()
    rows = []
    for part in parts:
        own = data[part.offset : part.end]
        value: Any = own
        if part.type is None:
            if not any(own):
                continue
            note = "not zero: uninitialised, or a misplaced field"
        elif len(own) < part.size:
            value, note = pd.NA, f"the buffer ends at byte {len(data):,}"
        else:
            value = _value(part.type, own) if _count(part.type) <= _MOST_VALUES else own
            note = _note(part, part.type, own, value)
        rows.append((part.offset, part.size, part.name, part.role, part.type_name, value, note))
    return pd.DataFrame(
        {
            name: pd.Series([row[index] for row in rows], dtype="int64" if index < 2 else object)
            for index, name in enumerate(_COLUMNS)
        }
    )


def _count(own: Type) -> int:
    if own.element:
        return own.length * _count(own.element)
    return 1 + sum(_count(member.type) for member in own.members)


def _value(own: Type, data: bytes) -> Any:
    if element := own.element:
        return [_value(element, data[i * element.size : (i + 1) * element.size]) for i in range(own.length)]
    if own.members:
        return {name: _value(inner, data[offset : offset + inner.size]) for name, offset, inner in own.members}
    if own.form == "float":
        return struct.unpack(_FLOAT_CODES[own.size], data)[0]
    if own.form == "bfloat":  # the upper half of a float
        return struct.unpack("<f", b"\0\0" + data)[0]
    number = int.from_bytes(data, "little", signed=own.form == "signed")
    if own.bit_fields:
        return {name: _bits(number >> shift, width, is_signed) for name, shift, width, is_signed in own.bit_fields}
    if own.form == "pointer":
        return Address(number)
    if own.form == "bool" and number < 2:
        return bool(number)
    return number if own.size in (1, 2, 4, 8) else data


def _bits(number: int, width: int, is_signed: bool) -> int:
    number %= 1 << width
    return number - (1 << width) if is_signed and number >> width - 1 else number


def _note(part: Part, own: Type, data: bytes, value: Any) -> str:
    if part.role == "hidden":
        return hidden_args.meaning(part.name)
    if own.constants:
        names = (name for number, name in own.constants if (number - value) % 256**own.size == 0)
        return next(names, "no constant of the enum has this value")
    if own.form == "bool" and value > 1:
        return "neither false nor true"
    if isinstance(value, float) and 0 < abs(value) < 1e-3:
        return f"{value:.7g}"  # pandas would show it as 0
    if own.form == "pointer":
        return "" if value else "null"
    if own.form != "opaque" or own.size not in (4, 8) or not value:
        return ""
    signed = int.from_bytes(data, "little", signed=True)
    readings = [f"as signed {signed}"] * (signed < 0)
    readings.append(f"as {'float' if own.size == 4 else 'double'} {struct.unpack(_FLOAT_CODES[own.size], data)[0]:.7g}")
    return ", ".join(readings)
