"""The table of one kernel's instructions: their classes, their loops, and the mix."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.flow import loop_depths
from kernscope.columns import INT, TEXT, Column
from kernscope.report import Point
from kernscope.text import count, listing

# The first pattern that matches the start of an opcode gives its class.
_PATTERNS = (
    ("matrix", r"v_(mfma|smfmac|wmma|swmmac)"),
    ("VALU", r"v_"),
    ("LDS", r"ds_|lds_"),
    ("scratch", r"s?_?scratch_"),
    (
        "global memory",
        r"(global|flat|t?buffer|image|tensor|cluster)_|s_(load|store|buffer|atomic|dcache|prefetch_data)",
    ),
    ("wait", r"s_(wait|barrier|nop|sleep|delay_alu)"),
    ("branch", r"s_(c?branch|set_?pc|swap_?pc|add_pc|call|endpgm|trap|rfe|subvector_loop)"),
    ("other", r"s_(clause|setprio|sendmsg|inst_prefetch|set_inst_prefetch|icache|ttrace|code_end|sethalt|setkill)"),
    ("SALU", r"s_"),
)
CLASSES = ("VALU", "SALU", "matrix", "LDS", "global memory", "scratch", "wait", "branch", "other")
COLUMNS = {
    column.name: column
    for column in (
        Column("offset", INT, "Offset", "From the kernel's symbol", "bytes"),
        Column("opcode", TEXT, "Opcode", "As llvm-objdump spells it"),
        Column("operands", "str", "Operands", "As llvm-objdump spells them"),
        Column("class", TEXT, "Class", f"One of {listing(CLASSES)}"),
        Column("size_bytes", INT, "Size", "Of its encoding", "bytes"),
        Column("loop_depth", INT, "Loop depth", "How many loops enclose it"),
        Column("target", INT, "Target", "The offset that a branch goes to"),
        Column("file", TEXT, "File", "The source file, where there is DWARF"),
        Column("line", INT, "Line", "The line in that file"),
        Column("source", TEXT, "Source", "The text of that line, for a kernel that kernscope compiled"),
    )
}
_RELATIVE_BRANCH = re.compile(r"s_(branch|cbranch_(?!join|g_fork))")
_STOP = re.compile(r"s_(branch|set_?pc|add_pc|endpgm|rfe)")
_CALL = r"s_(?:swap_?pc|call)"
_RESOURCE = re.compile(r"\bs\[(\d+):\d+\]")
_WAVE_OFFSET = re.compile(r"s(\d+), s\1, s\d+")


class Instruction(NamedTuple):
    """One line of a disassembly."""

    offset: int
    opcode: str
    operands: str
    words: Sequence[str]  # the encoding, in hexadecimal dwords
    file: str | None = None
    line: int | None = None
    source: str | None = None


@cache
def class_of(opcode: str) -> str:
    """Return an opcode's class. Scalar loads count as global memory, and barriers as waits.

    Examples
    --------
    >>> class_of("v_mfma_f32_32x32x8_f16"), class_of("ds_read_b32")
    ('matrix', 'LDS')
    """
    return next((name for name, pattern in _PATTERNS if re.match(pattern, opcode)), "other")


def without_filler(code: Sequence[Instruction]) -> Sequence[Instruction]:
    """Leave out the padding that follows the last instruction of a stretch of code, and that nothing can reach."""
    end = len(code)
    while end and (code[end - 1].opcode in ("s_nop", "s_code_end") or code[end - 1].words == ["00000000"]):
        end -= 1
    return code[:end]


def table(code: Sequence[Instruction], may_use_buffer_scratch: bool) -> pd.DataFrame:
    """Return one row per instruction. Before gfx942 and gfx11, buffer instructions are what reaches scratch."""
    classes = [class_of(instruction.opcode) for instruction in code]
    if may_use_buffer_scratch and "scratch" not in classes:
        for at in _buffer_scratch(code):
            classes[at] = "scratch"
    branches = [at for at, name in enumerate(classes) if name == "branch"]
    position = {instruction.offset: at for at, instruction in enumerate(code)}
    jumps = {at: position[offset] for at in branches if (offset := _target(code, at)) in position}
    stops = {at for at in branches if _STOP.match(code[at].opcode)}
    data = {
        name: [getattr(instruction, name) for instruction in code]
        for name in ("offset", "opcode", "operands", "file", "line", "source")
    }
    derived = {
        "class": frames.coded(np.array([CLASSES.index(name) for name in classes]), CLASSES),
        "size_bytes": [4 * len(instruction.words) for instruction in code],
        "loop_depth": frames.integers(loop_depths(len(code), jumps, stops)),
        "target": [code[jumps[at]].offset if at in jumps else None for at in range(len(code))],
    }
    return frames.table(COLUMNS, data | derived)


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _target(code: Sequence[Instruction], at: int) -> int | None:
    """Return the offset that a branch goes to. One of more than 128 KiB adds a constant to the program counter."""
    offset, opcode, operands, words = code[at][:4]
    if _RELATIVE_BRANCH.match(opcode):
        return offset + 4 + 4 * _signed(int(words[0], 16), 16)
    if opcode == "s_add_pc_i64" and len(words) > 1:
        return offset + 4 * len(words) + _signed(int(words[1], 16), 32)
    distance = None
    for earlier in reversed(code[max(at - 8, 0) : at] if opcode.startswith("s_set") else []):
        if earlier.opcode in ("s_add_u32", "s_add_co_u32") and len(earlier.words) > 1:
            distance = _signed(int(earlier.words[1], 16), 32)
        elif earlier.opcode in ("s_getpc_b64", "s_get_pc_i64") and earlier.operands == operands:
            return None if distance is None else earlier.offset + 4 + distance
    return None


def _buffer_scratch(code: Sequence[Instruction]) -> list[int]:
    """Return the buffer instructions that use scratch's resource descriptor.

    LLVM reserves four SGPRs for it, and starts a kernel by adding the wave's offset to the first of them.
    """
    users: dict[str, list[int]] = {}
    for at, instruction in enumerate(code):
        if instruction.opcode.startswith("buffer_") and (resource := _RESOURCE.search(instruction.operands)):
            users.setdefault(resource[1], []).append(at)
    for instruction in code:
        found = _WAVE_OFFSET.fullmatch(instruction.operands) if instruction.opcode == "s_add_u32" else None
        if found and found[1] in users:
            return users[found[1]]
        if class_of(instruction.opcode) == "branch" and instruction.offset >= 256:  # past any preload header
            break
    return []


def mix(instructions: pd.DataFrame) -> pd.DataFrame:
    """Count each class's instructions, and those of them that lie in a loop. The counts are of code, not of time."""
    in_loop = (instructions["loop_depth"] > 0).groupby(instructions["class"], observed=False)
    return in_loop.agg(instructions="size", in_loops="sum").astype("int64")


def about_scratch(instructions: pd.DataFrame, scratch_bytes: int | None) -> list[Point]:
    """Say how much scratch traffic there is, whether it lies in a loop, and which source lines cause it."""
    scratch = instructions[instructions["class"] == "scratch"]
    looped = scratch[frames.truth(scratch["loop_depth"] > 0)]
    flat = instructions[instructions["opcode"].str.startswith("flat_") & (scratch_bytes != 0)]
    if scratch.empty:
        points = [Point("No scratch traffic", "in this kernel's own code.")] if flat.empty else []
    elif looped.empty:
        points = [Point("Scratch traffic, outside loops:", f"{_traffic(scratch)}, each run at most once.")]
    else:
        rest = f" Outside loops: {_traffic(scratch.drop(looped.index))}." if len(looped) < len(scratch) else ""
        points = [Point("Scratch traffic in a loop:", f"{_traffic(looped)}.{rest}")]
    if len(flat):
        where = f"{(flat['loop_depth'] > 0).sum():,} of them in a loop"
        why = "A flat address is known only at run time, so they count as global memory."
        points.append(Point(f"{count(len(flat), 'flat instruction')} may reach scratch,", f"{where}. {why}"))
    if calls := int(instructions["opcode"].str.match(_CALL).sum()):
        points.append(Point(f"{count(calls, 'call')}:", "the functions called are not shown, and may use scratch."))
    return points


def _traffic(scratch: pd.DataFrame) -> str:
    stores = int(scratch["opcode"].str.contains("store").sum())
    kinds = [count(number, kind) for number, kind in ((len(scratch) - stores, "load"), (stores, "store")) if number]
    lines = scratch.groupby(["file", "line"], observed=True).size().sort_values(ascending=False, kind="stable").index
    places = [f"{os.path.basename(file)}:{line}" for file, line in lines]
    return listing(kinds) + (f", from {listing(places, 3)}" if places else "")
