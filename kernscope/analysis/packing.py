"""The order of arguments that wastes least.

The metadata holds no alignments, and none has to be guessed. An alignment is a power of two that divides the
type's size, so the largest such power is an upper bound. Sorted by that bound, each argument ends where the next
may start, whatever the true alignments are. A compiler therefore lays that order out exactly as it is shown here.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from kernscope.analysis.kernargs import Kernargs, Part
from kernscope.analysis.layout import Layout, layout
from kernscope.hardware.occupancy import round_up
from kernscope.text import count

_SEGMENT_STEP = 4  # a segment's size is rounded up to this
_HIDDEN_STEP = 8  # the hidden block starts at a multiple of this
_TRITON_POINTERS = 2


class PackedLayout(Layout):
    """A proposed layout.

    Attributes
    ----------
    order
        The positions of the explicit arguments, in the proposed order.
    bytes_saved
        How much smaller the segment becomes. If it is 0, the order is the present one.
    """

    _metadata: ClassVar[list[str]] = [*Layout._metadata, "order", "bytes_saved"]


def pack(kernargs: Kernargs) -> Layout:
    """Return the best order, or the present one if no other makes the segment smaller."""
    kernargs.parts()  # raises if the arguments are not recorded
    explicit = [arg for arg in kernargs.args or () if arg.role == "explicit"]
    hidden = [arg for arg in kernargs.args or () if arg.role == "hidden"]
    fixed = _appended_by_triton(kernargs, explicit, hidden)
    movable = explicit[: len(explicit) - fixed]
    proposed, end = [], 0
    for arg in [*sorted(movable, key=lambda arg: -_alignment(arg, kernargs)), *explicit[len(movable) :]]:
        proposed.append(arg._replace(offset=round_up(end, _alignment(arg, kernargs))))
        end = proposed[-1].end
    step = _HIDDEN_STEP if hidden else _SEGMENT_STEP
    saved = round_up(max((arg.end for arg in explicit), default=0), step) - round_up(end, step)

    if not _is_compiled(kernargs, explicit, hidden):
        saved, remark = 0, "No saving is promised: a compiler would not have placed these arguments as they are."
    elif saved <= 0:
        saved, remark = 0, "No other order makes the segment smaller."
    else:
        remark = f"This order saves {count(saved, 'byte')}: {kernargs.size:,} become {kernargs.size - saved:,}."
        moved = proposed + [arg._replace(offset=arg.offset - saved) for arg in hidden]
        moved.sort(key=lambda arg: arg.position or 0)
        kernargs, explicit = replace(kernargs, size=kernargs.size - saved, args=moved, preloaded=range(0)), proposed
    remarks = [remark, *["The last pointers stay last, as Triton appends them itself."] * bool(fixed)]
    packed = layout(kernargs, remarks=remarks, kind=PackedLayout)
    packed.order, packed.bytes_saved = [arg.position for arg in explicit], saved
    return packed


def _alignment(arg: Part, kernargs: Kernargs) -> int:
    """Return the upper bound. An argument of no bytes may have any alignment that the segment has."""
    return arg.size & -arg.size or kernargs.row["kernarg_align"] or 16


def _is_compiled(kernargs: Kernargs, explicit: Sequence[Part], hidden: Sequence[Part]) -> bool:
    """Tell whether alignment explains every gap. Hand-written code has its offsets built in."""
    end = 0
    for arg in explicit:
        if not 0 <= arg.offset - end < min(_alignment(arg, kernargs), arg.offset & -arg.offset or 1):
            return False
        end = arg.end
    if hidden:
        return min(arg.offset for arg in hidden) == round_up(end, _HIDDEN_STEP) <= kernargs.size
    return kernargs.size == round_up(end, _SEGMENT_STEP)


def _appended_by_triton(kernargs: Kernargs, explicit: Sequence[Part], hidden: Sequence[Part]) -> int:
    """Count the pointers at the end that the author cannot move.

    Loading settles whether a Triton kernel uses dynamic LDS. For other kernels only a hidden argument does.
    """
    row = kernargs.row
    is_from_metadata = row["dynamic_lds_bytes"] is None and any(a.kind == "hidden_dynamic_lds_size" for a in hidden)
    if row["uses_dynamic_lds"] is None or is_from_metadata or any(arg.type_name for arg in explicit):
        return 0
    kinds = [arg.kind for arg in reversed(explicit[-_TRITON_POINTERS:])]
    return next((index for index, kind in enumerate(kinds) if kind != "global_buffer"), len(kinds))
