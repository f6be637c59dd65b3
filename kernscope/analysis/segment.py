"""Divide a kernarg segment into arguments, padding and reserved bytes."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from kernscope.formats.records import Arg

_DYNAMIC_LDS_KINDS = {"dynamic_shared_pointer", "hidden_dynamic_lds_size"}


class Piece(Struct, frozen=True, gc=False):
    offset: int
    size: int
    role: str  # "explicit", "hidden", "padding" or "reserved"
    position: int | None = None  # of the argument, in the metadata's order


class Totals(NamedTuple):
    explicit_args: int | None = None
    hidden_bytes: int | None = None
    padding_bytes: int | None = None
    layout_id: str | None = None
    uses_dynamic_lds: bool | None = None
    fault: str | None = None


def divide(args: Sequence[Arg], size: int) -> list[Piece]:
    """Cover every byte of the segment exactly once, in order.

    A gap is reserved if it follows a hidden argument, and padding otherwise. Arguments stand as declared,
    except that one which overlaps the one before it, or leaves the segment, keeps only its own bytes.
    """
    pieces, at, gap = [], 0, "padding"
    for position in sorted(range(len(args)), key=[arg.offset for arg in args].__getitem__):
        arg = args[position]
        start, end = arg.offset, arg.offset + arg.size
        if start < at or end > size:
            start, end = max(start, at), min(end, size)
        if end <= start:
            continue
        if start > at:
            pieces.append(Piece(at, start - at, gap))
        hidden = arg.hidden
        pieces.append(Piece(start, end - start, "hidden" if hidden else "explicit", position))
        at, gap = end, "reserved" if hidden else "padding"
    return [*pieces, Piece(at, size - at, gap)] if at < size else pieces


def extent(args: Sequence[Arg]) -> int:
    """Return where the last argument ends."""
    return max((arg.offset + arg.size for arg in args), default=0)


def totals(args: Sequence[Arg] | None, size: int) -> Totals:
    """Sum a layout up. A negative size is unknown."""
    if args is None:
        return Totals()
    size = extent(args) if size < 0 else size
    covered = dict.fromkeys(("explicit", "hidden", "padding", "reserved"), 0)
    for piece in divide(args, size):
        covered[piece.role] += piece.size
    # Saved baselines hold this digest, so its recipe must never change.
    spelled = ";".join([f"{arg.offset},{arg.size},{arg.kind}" for arg in args])
    is_sound = covered["explicit"] + covered["hidden"] == sum([arg.size for arg in args])
    return Totals(
        explicit_args=sum([not arg.hidden for arg in args]),
        hidden_bytes=covered["hidden"] + covered["reserved"],
        padding_bytes=covered["padding"],
        layout_id="L" + hashlib.blake2s(spelled.encode(), digest_size=6).hexdigest(),
        uses_dynamic_lds=not _DYNAMIC_LDS_KINDS.isdisjoint([arg.kind for arg in args]) or None,
        fault=None if is_sound else _fault(args, size),
    )


def _fault(args: Sequence[Arg], size: int) -> str:
    end = 0
    for arg in sorted(args, key=lambda arg: arg.offset):
        if arg.size and arg.offset < end:
            return f"the argument at offset {arg.offset} overlaps the one before it, which ends at {end}"
        end = max(end, arg.offset + arg.size)
    return f"its arguments end at byte {end}, beyond the {size}-byte kernarg segment"
