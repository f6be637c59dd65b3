"""One kernel's arguments, with all that the metadata, the signature, the descriptor and DWARF say about them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from kernscope.analysis import arg_types, hidden_args, segment, summary
from kernscope.analysis.case import Row
from kernscope.analysis.contents import Contents
from kernscope.errors import FileChangedError, FormatError, NotRecordedError
from kernscope.formats import descriptor
from kernscope.formats.c_types import Type
from kernscope.formats.records import Arg
from kernscope.hardware.processors import PROCESSORS

if TYPE_CHECKING:
    from kernscope.formats.dwarf import Debug, Parameter

LINE_BYTES = 64
_LARGEST_OPENED = 16 << 10  # a larger argument stays whole
_KEPT_OBJECTS = 3
_DEBUG: WeakKeyDictionary[Contents, dict[int, Debug]] = WeakKeyDictionary()


class Part(NamedTuple):
    """An argument, a member of one, or a gap."""

    offset: int
    size: int
    role: str
    name: str
    type: Type | None = None  # None for a gap
    kind: str | None = None
    position: int | None = None  # of the argument that it is, or lies in
    is_named: bool = True  # False if the argument's name is a placeholder

    @property
    def end(self) -> int:
        return self.offset + self.size

    @property
    def type_name(self) -> str | None:
        return self.type.name if self.type else None

    def inside(self) -> list[Part]:
        """Return the members and holes of a struct, or the elements of an array of structs, one level down."""
        if self.type is None or not _holds_struct(self.type) or self.size > _LARGEST_OPENED:
            return []
        if element := self.type.element:
            pieces = [(f"[{index}]", index * element.size, element) for index in range(self.type.length)]
        else:
            pieces = [(f".{name}", offset, own) for name, offset, own in self.type.members]
        parts, at = [], self.offset
        for suffix, offset, own in pieces:
            start = self.offset + offset
            parts += [gap(at, start - at, "padding", self.position)] * (start > at)
            parts.append(self._replace(offset=start, size=own.size, name=self.name + suffix, type=own))
            at = start + own.size
        return parts + [gap(at, self.end - at, "padding", self.position)] * (self.end > at)

    def leaves(self) -> Iterator[Part]:
        """Yield what is inside, all the way down; or the part itself."""
        inside = self.inside()
        if not inside:
            yield self
        for part in inside:
            yield from part.leaves()


def gap(offset: int, size: int, role: str, position: int | None = None) -> Part:
    return Part(offset, size, role, f"({role})", position=position)


def _holds_struct(own: Type) -> bool:
    return _holds_struct(own.element) if own.element else own.form == "struct" and bool(own.members)


@dataclass(frozen=True)
class Kernargs:
    row: Row
    size: int
    args: Sequence[Part] | None  # as declared, so they may overlap or be empty; None if they are not recorded
    version: int | None = None  # of the code object
    preloaded: range = range(0)  # bytes
    has_dwarf: bool = False
    note: str = ""  # why DWARF was of no use, if that is worth saying
    changed: str = ""  # the error's message, if DWARF could not be read because the file has changed

    @property
    def title(self) -> str:
        return summary.kernel_title(self.row)

    def parts(self, members: bool = False) -> list[Part]:
        """Cover every byte of the segment exactly once, in order."""
        if self.args is None:
            raise NotRecordedError(f"{self.row['file']} does not record the arguments of {self.row['name']}.")
        parts: list[Part] = []
        declared = [Arg(arg.offset, arg.size, arg.kind or "") for arg in self.args]
        for piece in segment.divide(declared, self.size):
            offset, size = piece.offset, piece.size
            part = gap(offset, size, piece.role) if piece.position is None else self.args[piece.position]
            if part.size != size:  # cut short by a neighbour or by the segment's end
                part = part._replace(offset=offset, size=size, type=Type(part.type_name, size))
            parts += part.leaves() if members else [part]
        return parts

    def explicit_end(self) -> int:
        return max((part.end for part in self.parts() if part.role == "explicit"), default=0)

    def require_members(self) -> None:
        """Raise if members are missing only because the file has changed."""
        if self.changed:
            raise FileChangedError(self.changed)


def read(contents: Contents, label: int, row: Row) -> Kernargs:
    """Gather a kernel's arguments. If DWARF cannot be had, go on without it."""
    args, size = contents.args_of(label), row["kernarg_bytes"]
    if args is None:
        return Kernargs(row, size or 0, None)
    explicit = [position for position, arg in enumerate(args) if not arg.hidden]
    parameters, note, changed = None, "", ""
    try:
        parameters = _parameters(contents, row) if explicit else None
    except FileChangedError as error:
        note, changed = f"DWARF was not read: {error}.", str(error)
    except FormatError as error:
        note = f"The DWARF in {row['file']} cannot be read ({error})."
    if parameters and not _agree(parameters, [args[position] for position in explicit]):
        parameters, note = None, "DWARF's parameters do not line up with the arguments, so they are not used."
    described = dict(zip(explicit, parameters or (), strict=False))
    types = arg_types.line_up(arg_types.parameter_list(row["signature"]), args)
    parts = [_part(position, arg, types[position], described.get(position)) for position, arg in enumerate(args)]
    size = segment.extent(args) if size is None else size
    version = contents.found[row["code_object"]].code.version
    return Kernargs(
        row, size, parts, version, _preloaded(contents.descriptors.of(label), row), bool(parameters), note, changed
    )


def _parameters(contents: Contents, row: Row) -> list[Parameter] | None:
    from kernscope.formats.dwarf import Debug  # pyelftools takes a while to import

    number = row["code_object"]
    if contents.found[number].code.format not in ("linked", "relocatable"):
        return None
    kept = _DEBUG.setdefault(contents, {})
    debug = kept[number] = kept.pop(number) if number in kept else Debug(contents.image_of(number))
    if len(kept) > _KEPT_OBJECTS:
        del kept[next(iter(kept))]
    return debug.parameters(row["symbol"])


def _agree(parameters: Sequence[Parameter], args: Sequence[Arg]) -> bool:
    """Sizes must be equal where DWARF gives one, except for pointers, whose address space it may leave out."""
    return len(parameters) == len(args) and all(
        own.size in (0, arg.size) or (own.form == "pointer" and arg.size in (4, 8))
        for (_, own), arg in zip(parameters, args, strict=True)
    )


def _part(position: int, arg: Arg, type_name: str | None, parameter: Parameter | None) -> Part:
    if arg.hidden:
        return Part(arg.offset, arg.size, "hidden", arg.kind, hidden_args.type_of(arg), arg.kind, position)
    own = arg_types.of_arg(type_name or (parameter.type.name if parameter else None), arg)
    if parameter and parameter.type.size == arg.size and own.form in ("opaque", "pointer"):
        own = own if parameter.type.form == "opaque" else parameter.type._replace(name=own.name)
    # With -fno-discard-value-names, the metadata has LLVM's names for values: `data.coerce` for `data`.
    name = (parameter and parameter.name) or re.sub(r"\.coerce\d*$", "", arg.name or "")
    return Part(arg.offset, arg.size, "explicit", name or f"<arg {position}>", own, arg.kind, position, bool(name))


def _preloaded(data: bytes, row: Row) -> range:
    processor = PROCESSORS.get(row["arch"])
    if len(data) != descriptor.SIZE or not (processor and processor.has_preload):
        return range(0)
    first, length = (descriptor.FIELD[f"kernarg_preload_spec_{name}"].of(data) for name in ("offset", "length"))
    return range(4 * first, 4 * (first + length))
