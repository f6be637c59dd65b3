"""The report on whether a host's struct matches a kernel's arguments."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from kernscope.analysis import host_fields
from kernscope.analysis.host_fields import Cell
from kernscope.analysis.kernargs import Kernargs
from kernscope.analysis.matching import Match, Mismatch, Slot
from kernscope.formats.c_types import FLOATS
from kernscope.report import Block, Point, Report
from kernscope.text import clip, count, listing

_ROWS = 12
_WORDS = {"signed": "a signed integer", "unsigned": "an unsigned integer", "float": "a float", "pointer": "a pointer"}


class ArgsCheck(Report):
    """The outcome of `Kernel.check_args`. It is true if the arguments agree.

    Attributes
    ----------
    ok
        Whether they agree. If they do, all but `notes` of what follows is None.
    cause
        "missing padding", "extra padding", "wrong width", "wrong type", "wrong byte order", "swapped order",
        "missing field", "extra field" or "too short".
    argument, kernel_offset
        The first argument that disagrees.
    field, host_offset
        The host's field for it; None if there is none.
    notes
        What is worth knowing, but is no failure.
    """

    def __init__(self, title: str, blocks: list[Block], mismatch: Mismatch | None, notes: list[str]) -> None:
        super().__init__(title, blocks)
        self.ok, self.notes = mismatch is None, notes
        self.cause = mismatch.cause if mismatch else None
        self.argument = mismatch.slot.name if mismatch else None
        self.kernel_offset = mismatch.slot.offset if mismatch else None
        self.field = mismatch.cell.name if mismatch and mismatch.cell else None
        self.host_offset = mismatch.cell.offset if mismatch and mismatch.cell else None

    def __bool__(self) -> bool:
        return self.ok


def check(kernargs: Kernargs, host: Any) -> ArgsCheck:
    match = Match(kernargs, host_fields.read(host))
    mismatch = match.mismatch
    notes = [*([] if mismatch else _notes(match)), *_hidden_notes(kernargs, match), *filter(None, [kernargs.note])]
    blocks: list[Block]
    if mismatch is None:
        title = f"The host's struct matches {kernargs.title}"
        blocks = [f"The explicit arguments agree: {count(match.explicit_end, 'byte')}."]
    else:
        title = f"The host's struct does not match {kernargs.title}"
        blocks = [Point("First difference:", _difference(match, mismatch))]
        blocks += [Point(f"Likely cause: {mismatch.cause}.", _advice(match, mismatch)), _table(match, mismatch.slot)]
    return ArgsCheck(title, [*blocks, *(Point("Note:", note) for note in notes)], mismatch, notes)


def _name(item: Cell | Slot) -> str:
    return clip(item.name, 80)


def _difference(match: Match, mismatch: Mismatch) -> str:
    _, slot, cell = mismatch
    known = ", ".join(filter(None, [clip(slot.part.type_name or "", 80), count(slot.size, "byte")]))
    kernel = f"the kernel reads {_name(slot)} ({known}) at offset {slot.offset}"
    if cell is not None:
        return f"{kernel}; the host has {_name(cell)} at offset {cell.offset}, {count(cell.size, 'byte')} wide."
    if match.host.size < slot.end:
        return f"{kernel}; the host's struct ends at offset {match.host.size}."
    return f"{kernel}; the host has no field for it."


def _advice(match: Match, mismatch: Mismatch) -> str:
    cause, slot, cell = mismatch
    if cause == "too short":
        return f"The explicit arguments take {match.explicit_end:,} bytes, and the host gives {match.host.size:,}."
    if cell is None:
        return f"Add a field of {count(slot.size, 'byte')} for {_name(slot)}."
    field, shift = _name(cell), count(abs(slot.offset - cell.offset), "byte")
    return {
        "missing padding": f"Put {shift} of padding before {field}, or align the struct as C does.",
        "extra padding": f"Take {shift} out before {field}.",
        "wrong width": f"Make {field} {count(slot.size, 'byte')} wide.",
        "wrong type": f"The host writes {_WORDS.get(cell.form)}, whose bits mean something else to the kernel.",
        "wrong byte order": "The host's field is big-endian, and the GPU is little-endian.",
        "swapped order": f"Move {field} to offset {slot.offset}, so that the fields are in the kernel's order.",
        "extra field": f"The kernel has no argument for {field}; without it, the rest would line up.",
    }[cause]


def _table(match: Match, first: Slot) -> pd.DataFrame:
    """Show what the host has in the bytes of each argument near the first difference."""
    index = sum(slot.offset < first.offset for slot in match.slots)
    start = max(min(index - _ROWS // 3, len(match.slots) - _ROWS), 0)
    rows = [
        (
            "→" if slot == first else "",
            slot.offset,
            slot.size,
            _name(slot),
            slot.part.type_name,
            listing([f"{_name(cell)} at {cell.offset}" for cell in match.cells_of(slot)], 3) or "nothing",
        )
        for slot in match.slots[start : start + _ROWS]
    ]
    return pd.DataFrame(rows, columns=["", "offset", "size", "argument", "type", "the host has there"])


def _notes(match: Match) -> Iterator[str]:
    """Say where the bytes agree although the fields do not, since that may be chance."""
    explicit = [(slot, match.cells_of(slot)) for slot in match.slots if slot.part.role == "explicit"]
    several = {cell: match.slots_of(cell) for cell in match.cells if cell.offset < match.explicit_end}
    uneven = [
        f"{_name(cell)} covers {listing([_name(slot) for slot in slots], 4)}"
        for cell, slots in several.items()
        if len(slots) > 1
    ]
    uneven += [
        f"{_name(slot)} is made of {listing([_name(cell) for cell in cells], 4)}"
        for slot, cells in explicit
        if len(cells) > 1 and slot.is_scalar
    ]
    if uneven:
        yield f"Fields and arguments are not one for one: {'; '.join(uneven[:4])}{'; …' * (len(uneven) > 4)}."
    if bits := [_name(s) for s, cells in explicit if s.form in FLOATS and s.size > 2 and cells[0].form == "unsigned"]:
        yield f"The host has an integer for the floating-point {listing(bits, 4)}, so it must hold the float's bits."
    if opaque := [_name(slot) for slot, cells in explicit if slot.form == "opaque" and len(cells) > 1]:
        yield f"The file does not record what is inside {listing(opaque, 4)}, so that is not checked."
    untyped = [
        slot for slot, cells in explicit if slot.form == "opaque" and len(cells) == 1 and not slot.part.type_name
    ]
    if untyped:
        yield (
            f"The file records no type for {listing([_name(slot) for slot in untyped], 4)}, so an integer in a float's "
            "place would not show. A build with -g records types."
        )
    extra = [cell for cell in match.cells if cell.offset >= match.explicit_end]
    if extra := [cell for cell in extra if not (match.fills_hidden and match.slots_of(cell))]:
        yield f"The kernel has no argument for {listing([f'{_name(c)} at offset {c.offset}' for c in extra], 4)}."


def _hidden_notes(kernargs: Kernargs, match: Match) -> Iterator[str]:
    short = kernargs.size - match.host.size
    unset = [slot for slot in match.hidden if not (match.fills_hidden and match.cells_of(slot))]
    unset = [slot for slot in unset if slot.name != "hidden_none"] or (unset if short > 0 else [])
    if not unset:
        return
    names = listing(list(dict.fromkeys(slot.name.removeprefix("hidden_") for slot in unset)), 6)
    lacks = f"is {count(short, 'byte')} short, and " if short > 0 else ""
    yield (
        f"A raw HSA launch with this struct {lacks}"
        f"leaves the hidden arguments from offset {unset[0].offset} unset: {names}. HIP fills them in by itself. "
        "ctypes_struct(hidden=True) has them all."
    )
