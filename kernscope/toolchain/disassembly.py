"""Disassemble one kernel, and nothing around it, with llvm-objdump."""

import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from kernscope.analysis import instructions
from kernscope.analysis.case import Row
from kernscope.analysis.contents import Contents
from kernscope.analysis.instructions import Instruction
from kernscope.binary import elf
from kernscope.binary.span import Span
from kernscope.errors import FormatError, NotRecordedError, ToolError
from kernscope.formats import descriptor, kernel_code
from kernscope.hardware.processors import PROCESSORS
from kernscope.text import clip, printable
from kernscope.toolchain import programs
from kernscope.toolchain.clang import Built
from kernscope.toolchain.sources import Code

_HEADER_BYTES = 256  # of an amd_kernel_code_t, and of the code that stands in for preloading on older firmware
_INSTRUCTION = re.compile(r"\t(\S+) *(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)")
_PLACE = re.compile(r"; (.+):(\d+)$")


class _Extent(NamedTuple):
    """Where a kernel's code lies, by address, and the code itself."""

    section: str
    symbol: int
    start: int
    code: bytes
    preloads: bool
    is_padded: bool  # the symbol has no size, so this runs up to whatever comes next


def disassemble(contents: Contents, row: Row) -> pd.DataFrame:
    """Return one kernel's instructions. See `kernscope.analysis.instructions.COLUMNS`."""
    found, arch = contents.found[row["code_object"]], row["arch"]
    what = printable(f"{clip(row['name'], 120)} in {row['file']}")
    if found.code.format not in ("linked", "relocatable"):
        hint = " kernscope.compile() assembles it." if found.code.format == "assembly" else ""
        raise NotRecordedError(f"{what} cannot be disassembled: the file is text, and holds no machine code.{hint}")
    processor = PROCESSORS.get(arch)
    if not str(arch).startswith("gfx") or (processor and processor.generation < 8):
        hint = " listing() has the one that the file keeps." if found.code.listing else ""
        raise ToolError(f"{what} cannot be disassembled: LLVM has no disassembler for {arch}.{hint}")
    objdump = programs.find(programs.OBJDUMP, [arch])
    image = contents.image_of(row["code_object"])
    try:
        extent = _locate(image, row["symbol"])
    except FormatError as error:
        raise FormatError(f"{what} cannot be disassembled: {error}.") from error
    source = None
    if isinstance(found.source, Built):
        image, extent = _with_lines(found.source, row["symbol"]) or (image, extent)
        source = found.source.recipe.code
    options = [f"--mcpu={arch}", *(["--mattr=+wavefrontsize64"] if row["wave_size"] == 64 else [])]
    code = list(_parse(_objdump(objdump.path, image, extent, options, what), extent.symbol, source))
    if not code:
        raise ToolError(f"{what} cannot be disassembled: {objdump.path} finds no instruction in it.")
    header = sum(instruction.offset < _HEADER_BYTES for instruction in code) if extent.preloads else 0
    body = instructions.without_filler(code[header:]) if extent.is_padded else code[header:]
    has_scratch = row["scratch_bytes"] != 0 or bool(row["dynamic_stack"])
    uses_buffers = (
        has_scratch and row.get("allocated_scratch_bytes") != 0 and not (processor and processor.architected_scratch)
    )
    return instructions.table([*instructions.without_filler(code[:header]), *body], uses_buffers)


def _locate(data: bytes, name: str) -> _Extent:
    image = elf.Elf(Span.of(data))
    symbols, sections = image.symbols(), image.sections()
    defined = {symbol.name: symbol for symbol in symbols if 0 < symbol.section < len(sections)}
    if name not in defined:
        raise FormatError("the code object has no symbol for its code")
    own, kd = defined[name], defined.get(f"{name}.kd")
    section = sections[own.section]
    stop = own.value + own.size
    if not own.size:  # hand-written code: its labels are symbols too, but have no type
        entries = (s.value for s in symbols if s.section == own.section and (s.type or f"{s.name}.kd" in defined))
        stop = min((value for value in entries if value > own.value), default=section.address + section.size)
    start = own.value + (_HEADER_BYTES if own.type == kernel_code.STT_AMDGPU_HSA_KERNEL else 0)
    code = image.span.read(image.file_offset(own.section, start), stop - start, "its code")
    preload = kd and image.span.read(image.file_offset(kd.section, kd.value) + descriptor.PRELOAD, 1, "its descriptor")
    return _Extent(section.name, own.value, start, code, bool(preload and preload[0] & 0x7F), not own.size)


def _with_lines(built: Built, name: str) -> tuple[bytes, _Extent] | None:
    """Return a build with line tables, provided that this kernel's code is the same in it, byte for byte."""
    assert built.data
    if built.recipe.code.language == "llvm" or built.with_lines is None:
        return None
    try:
        extent = _locate(built.with_lines, name)
    except FormatError:
        return None
    return (built.with_lines, extent) if extent.code == _locate(built.data, name).code else None


def _objdump(path: str, image: bytes, extent: _Extent, options: list[str], what: str) -> str:
    arguments = ["--disassemble", "--disassemble-zeroes", "--line-numbers", "--no-debuginfod", *options]
    arguments += [f"--start-address={extent.start}", f"--stop-address={extent.start + len(extent.code)}"]
    arguments += [f"--section={extent.section}"] if extent.section else []
    with tempfile.TemporaryDirectory(prefix="kernscope-") as folder:
        copy = Path(folder, "code-object")
        copy.write_bytes(image)
        done = programs.run(path, [*arguments, str(copy)])
    if done.returncode:
        said = printable(clip(done.stderr.strip().partition("\n")[0], 300)) or f"status {done.returncode}"
        raise ToolError(f"{what} cannot be disassembled: {path} failed ({said}).")
    return done.stdout


def _parse(output: str, base: int, source: Code | None) -> Iterator[Instruction]:
    """Only source that was given to `compile` is quoted: no file is opened because DWARF names it."""
    own_name, lines = (os.path.basename(source.name), source.text.split("\n")) if source else (None, [])
    place: tuple[str | None, int | None, str | None] = (None, None, None)
    for text in output.split("\n"):
        if found := _INSTRUCTION.match(text):
            yield Instruction(int(found[3], 16) - base, found[1], found[2], found[4].split(), *place)
        elif found := _PLACE.match(text):
            file, line = os.path.normpath(found[1]), int(found[2])
            place = (file, line, lines[line - 1].strip() if file == own_name and 0 < line <= len(lines) else None)
