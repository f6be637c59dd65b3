"""Hold the host's fields against a kernel's arguments: first whether the bytes agree, then why they do not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kernscope.analysis import host_structs
from kernscope.analysis.host_fields import Cell, Host
from kernscope.analysis.kernargs import Kernargs, Part
from kernscope.formats.c_types import FLOATS, INTEGERS

_FILLER = re.compile(r"(.*\.)?(_*(pad|padding|reserved|unused)|_+p)[_\d]*(\[\d+\])*", re.IGNORECASE)


class Slot(NamedTuple):
    """One number or pointer that the kernel reads, or bytes whose inside is unknown."""

    name: str
    offset: int
    size: int
    form: str
    part: Part

    @property
    def end(self) -> int:
        return self.offset + self.size

    @property
    def is_scalar(self) -> bool:
        return self.form in (*INTEGERS, *FLOATS, "pointer")


class Mismatch(NamedTuple):
    cause: str
    slot: Slot
    cell: Cell | None  # the host's field for it, if there is one


class Match:
    """`slots` must be filled, `cells` are the host's fields but for padding, and `mismatch` is the first fault."""

    def __init__(self, kernargs: Kernargs, host: Host) -> None:
        self.host, self.explicit_end = host, kernargs.explicit_end()
        self._align = kernargs.row["kernarg_align"] or 8
        parts = kernargs.parts(members=True)
        self.hidden = [slot for part in parts if part.role == "hidden" for slot in _slots(part)]
        # Hand-written kernels declare their padding as arguments, all called `pad`.
        repeats = Counter(part.name for part in parts if _FILLER.fullmatch(part.name))
        self.slots = [
            slot
            for part in parts
            if part.role == "explicit" and repeats[part.name] < 2 and not _is_empty(part)
            for slot in _slots(part)
        ]
        self._unread = [part for part in parts if part.role == "explicit" and repeats[part.name] > 1]
        self._named = self._shared_names(kernargs)
        exact = set(map(_bytes, self.slots))
        self.cells = [
            cell
            for cell in host.cells
            if not _FILLER.fullmatch(cell.name)
            or self._named.get(cell.name) == cell.offset
            or (cell.form != "bytes" and _bytes(cell) in exact and not cell.name.startswith("_"))
        ]
        self._cell_at = _by_byte(self.cells)
        self._slot_at = _by_byte([*self.slots, *self.hidden])
        self.fills_hidden = bool(self.hidden) and (
            any(self._named.get(name, -1) >= self.explicit_end for name in host.offsets)
            or host.size >= self.hidden[-1].end
        )
        if self.fills_hidden:
            self.slots = sorted([*self.slots, *filter(self.cells_of, self.hidden)], key=lambda slot: slot.offset)
        self.mismatch = self._first_mismatch({part.offset: part for part in parts if part.type})

    def cells_of(self, slot: Slot) -> list[Cell]:
        return _within(self._cell_at, slot)

    def slots_of(self, cell: Cell) -> list[Slot]:
        return _within(self._slot_at, cell)

    def _shared_names(self, kernargs: Kernargs) -> dict[str, int]:
        """Return the kernel's offset for each of the host's names that the kernel has too."""
        fields = host_structs.fields_of(kernargs, hidden=True)
        offsets = {f.name.removeprefix("hidden_"): f.part.offset for f in fields if f.part.role == "hidden"}
        offsets = {name: at for name, at in offsets.items() if self.host.offsets.get(name, -1) >= self.explicit_end}
        offsets |= host_structs.paths(fields)
        explicit = [field.name for field in fields if field.part.role == "explicit"]
        self._shares_all = all(name in self.host.offsets for name in explicit)
        unread = set() if self._shares_all else {part.offset for part in self._unread}
        return {name: offsets[name] for name in self.host.offsets if name in offsets and offsets[name] not in unread}

    def _first_mismatch(self, part_at: dict[int, Part]) -> Mismatch | None:
        wrong = [
            next((slot for slot in self.slots if not self._agrees(slot)), None),
            self._crossed(),
            self._swallowed(),
        ]
        by_bytes = min(filter(None, wrong), key=lambda slot: slot.offset, default=None)
        by_name = self._misplaced()
        if by_name and (by_bytes is None or by_name[0] <= by_bytes.offset):
            offset, name, is_swapped = by_name
            slot = next(_slots(part_at.get(offset) or part_at[min(at for at in part_at if at > offset)]))
            there = self.host.offsets[name]
            cell = next((c for c in self.host.cells if c.offset == there), Cell(name, there, 0, "bytes"))
            if is_swapped:
                return Mismatch("swapped order", slot, cell)
            if by_bytes is None or offset >= self.explicit_end:
                return Mismatch("missing padding" if there < offset else "extra padding", slot, cell)
        if by_bytes:
            return self._diagnose(by_bytes)
        if self.host.size < self.explicit_end:
            last = next(part for part in part_at.values() if part.end > self.host.size)
            return Mismatch("too short", next(_slots(last)), None)
        return None

    def _misplaced(self) -> tuple[int, str, bool] | None:
        """Return the first name at another offset, and whether it is out of order.

        A name may be shared by chance, so a mere shift of an explicit argument counts only if the host has them all.
        """
        shared = sorted((offset, self.host.offsets[name], name) for name, offset in self._named.items())
        for index, (offset, there, name) in enumerate(shared):
            if offset != there:
                is_swapped = any(later < there and at > offset for at, later, _ in shared[index + 1 :])
                if is_swapped or self._shares_all or offset >= self.explicit_end:
                    return offset, name, is_swapped
        return None

    def _agrees(self, slot: Slot) -> bool:
        cells = self.cells_of(slot)
        if not cells or cells[0].offset > slot.offset or any(cell.is_swapped for cell in cells):
            return False
        if slot.is_scalar:
            is_filled = all(byte in self._cell_at for byte in range(slot.offset, slot.end))
        else:  # it may be a struct, and end in as much padding as its alignment allows
            align = min(slot.size & -slot.size, slot.offset & -slot.offset or self._align, self._align)
            widest = max(1 if cell.form == "bytes" else cell.size for cell in cells)
            is_filled = slot.end - cells[-1].end < (widest if slot.size <= 8 else max(min(widest, 8), align))
        return is_filled and all(self._fits(cell, slot) for cell in cells)

    def _fits(self, cell: Cell, slot: Slot) -> bool:
        if _bytes(cell) == _bytes(slot):
            return suits(cell, slot)
        if slot.offset <= cell.offset and cell.end <= slot.end:  # a piece of it
            return not slot.is_scalar or cell.form in ("unsigned", "bytes") or cell.form == slot.form == "signed"
        if cell.form == "bytes":
            return not slot.is_scalar or (cell.offset <= slot.offset and slot.end <= cell.end)
        covered = self.slots_of(cell)  # an integer that holds several
        return (
            cell.form in INTEGERS
            and len(covered) > 1
            and covered[0].offset == cell.offset
            and covered[-1].end <= cell.end
            and len({each.part.role for each in covered}) == 1
        )

    def _crossed(self) -> Slot | None:
        """Find two fields that have one another's type, although each may pass as raw bits."""
        first: dict[tuple[int, str, str], Slot] = {}
        for slot in self.slots:
            cell = self._cell_at.get(slot.offset)
            if cell is None or _bytes(cell) != _bytes(slot) or slot.part.role == "hidden":
                continue
            ours, theirs = _family(slot), _family(cell)
            if ours != theirs:
                if (slot.size, theirs, ours) in first:
                    return first[slot.size, theirs, ours]
                first.setdefault((slot.size, ours, theirs), slot)
        return None

    def _swallowed(self) -> Slot | None:
        """Find an integer that covers several arguments only because it is too wide, as `long, int` for `int, int`.

        The host then has a field for each argument. Bits packed on purpose are unsigned, and leave no field over.
        """
        if len(self.cells) != len(self.slots):
            return None
        last = self.slots[-1].end if self.slots else 0
        is_one_over = any(cell.offset >= last or not self.slots_of(cell) for cell in self.cells)
        for cell in self.cells:
            covered = [slot for slot in self.slots_of(cell) if slot.part.role == "explicit"]
            if len(covered) > 1 and (cell.form == "signed" or (cell.form == "unsigned" and is_one_over)):
                return covered[0]
        return None

    def _diagnose(self, slot: Slot) -> Mismatch:
        """Find the field that was meant for a slot, and the simplest slip that explains the difference."""
        index = self.slots.index(slot)
        slots = self.slots[index:]
        if len(self.slots) == len(self.cells):  # one for one: the slip may lie before the first bytes that differ
            index = next((i for i in range(index) if _bytes(self.slots[i]) != _bytes(self.cells[i])), index)
            slot, slots, cells = self.slots[index], self.slots[index:], self.cells[index:]
        else:
            done = self.slots[index - 1].end if index else 0
            cells = [cell for cell in self.cells if cell.offset >= done or cell.end > slot.offset]
            while len(cells) > len(slots) and cells[0].end <= slot.offset and cells[0].size != slot.size:
                del cells[0]  # padding by another name
        if not cells:
            return Mismatch("too short" if self.host.size < slot.end else "missing field", slot, None)
        cell = cells[0]
        if cell.is_swapped:
            return Mismatch("wrong byte order", slot, cell)
        wanted, given = ([each.size for each in items if each.offset < self._reach(slot)] for items in (slots, cells))
        is_alike = cell.size == slot.size or (not slot.is_scalar and slot.size > 8 and len(given) > len(wanted))
        if is_alike and cell.offset < slot.offset and suits(cell, slot):
            return Mismatch("missing padding", slot, cell)
        if (
            given
            and given == wanted[1:]
            and (cell.size != slot.size or cell.offset >= slot.end or not suits(cell, slot))
        ):
            return Mismatch("missing field", slot, None)
        if is_alike and cell.offset > slot.offset and suits(cell, slot):
            return Mismatch("extra padding", slot, cell)
        if given[1:] == wanted:
            return Mismatch("extra field", slot, cell)
        if sorted(given) == sorted(wanted) and (meant := _meant_for(slot, slots, cells)):
            return Mismatch("swapped order", slot, meant)
        if self.host.size < slot.end and (cell.form == "bytes" or len(given) > len(wanted)):
            return Mismatch("too short", slot, cell)
        return Mismatch("wrong type" if cell.size == slot.size else "wrong width", slot, cell)

    def _reach(self, slot: Slot) -> float:
        """Hidden arguments do not help to explain an explicit one."""
        return self.explicit_end if self.fills_hidden and slot.part.role == "explicit" else float("inf")


def suits(cell: Cell, slot: Slot) -> bool:
    """Tell whether a field's type will do. Unsigned integers and bytes can carry anything's bits."""
    if not slot.is_scalar or cell.form in ("unsigned", "bytes"):
        return True
    return cell.form == slot.form if "float" in (_family(cell), _family(slot)) else True


def _bytes(item: Cell | Slot) -> tuple[int, int]:
    return item.offset, item.size


def _family(item: Cell | Slot) -> str:
    if item.form == "opaque" and isinstance(item, Slot) and item.part.type_name is None:
        return "integer"  # by value, so at least no pointer
    return "integer" if item.form in INTEGERS else "float" if item.form in FLOATS else item.form


def _meant_for(slot: Slot, slots: Sequence[Slot], cells: Sequence[Cell]) -> Cell | None:
    """Return a later field that is like the slot, and out of place itself."""
    strays = [
        cell
        for cell, other in zip(cells[1:], slots[1:], strict=False)
        if cell.size == slot.size and suits(cell, slot) and (cell.size, _family(cell)) != (other.size, _family(other))
    ]
    return min(strays, key=lambda cell: _family(cell) != _family(slot), default=None)


def _is_empty(part: Part) -> bool:
    return part.type is not None and part.type.form == "struct" and not part.type.members


def _slots(part: Part) -> Iterator[Slot]:
    own = part.type
    if own and own.element and own.element.size > 1:
        for index in range(own.length):
            at, name = part.offset + index * own.element.size, f"{part.name}[{index}]"
            yield from _slots(part._replace(offset=at, size=own.element.size, name=name, type=own.element))
    else:
        yield Slot(part.name, part.offset, part.size, own.form if own else "opaque", part)


def _by_byte(items: Sequence[Cell] | Sequence[Slot]) -> dict:
    return {byte: item for item in items for byte in range(item.offset, item.end)}


def _within(at: dict, item: Cell | Slot) -> list:
    return list({id(at[byte]): at[byte] for byte in range(item.offset, item.end) if byte in at}.values())
