"""What `llvm-readelf --notes` prints, or just the YAML out of it."""

import re
import textwrap
from collections.abc import Sequence

from kernscope.containers.walk import READ_ERRORS, cause
from kernscope.formats import assembly, documents, hsa_v2, pal, yaml_text
from kernscope.formats.records import CodeObject
from kernscope.hardware import targets
from kernscope.hardware.targets import Target

MARKS = ("amdhsa", "amdpal", "KernargSegmentSize")
_FILE_START = re.compile(r"(?=\n[ \t]*(?:File: |ELF Header:))")
_OPENING = re.compile(r"\n[ \t]*(?:amd(?:hsa|pal)\.\w+:|Version: +\[ 1, \d \])")
_CLOSING = re.compile(r"\n[ \t]*(?:\.\.\.[ \t]*\n|```)|\n[ \t]*AMDGPU +0x")
# The ELF header, with -h; the note that names the target; V2's numbers; legacy PAL's pairs.
_FLAGS = re.compile(r"\n +Flags: +(0x[0-9A-Fa-f]{1,8}), gfx")
_NAME = re.compile(r"ISA Name:\s+(\S+)")
_ISA = re.compile(r"Major: (\d{1,2}), Minor: (\d), Stepping: (\d{1,2})\b")
_PAIRS = re.compile(r"AMD PAL Metadata:\s+((?:\[\d{1,10}: \d{1,10}\])+)")


def read(text: str, wanted: Sequence[Target]) -> list[CodeObject]:
    """Return a code object for each note."""
    if not (_OPENING.search(text) or _PAIRS.search(text)) or assembly.METADATA.search(text):
        return []
    found, line = [], 0
    for part in _FILE_START.split(text):
        found += _read_file(part, line, wanted)
        line += part.count("\n")
    return found


def _read_file(text: str, line: int, wanted: Sequence[Target]) -> list[CodeObject]:
    found, at, target = [], 0, None
    while opening := _OPENING.search(text, at):
        closing = _CLOSING.search(text, opening.end())
        end = closing.start() if closing else len(text)
        target = _target(text[at : opening.start()]) or target
        line += text.count("\n", at, opening.end())
        block = text[opening.start() + 1 : end + 1]
        code = CodeObject(
            "readelf", None, None, None if "amdhsa.target" in block else target or documents.supplied(wanted)
        )
        try:
            documents.add(code, yaml_text.parse(textwrap.dedent(block) if block[0] in " \t" else block, line))
        except READ_ERRORS as error:
            code.problems.append(cause(error))
        if not closing and not re.search(r"amd(?:hsa|pal)\.version:", block):
            code.problems.append(f"the note from line {line:,} on may be cut short: its end is missing")
        found.append(code)
        line, at = line + text.count("\n", opening.end(), end), end
    for pairs in _PAIRS.finditer(text):
        found.append(CodeObject("readelf", "pal", None, _target(text) or documents.supplied(wanted)))
        numbers = list(map(int, re.findall(r"\d+", pairs[1])))
        pal.add_pairs(found[-1], zip(numbers[::2], numbers[1::2], strict=True))
    return found


def _target(text: str) -> Target | None:
    """Return the target that is named before a note."""
    named, numbers, flags = _NAME.search(text), _ISA.search(text), _FLAGS.search(text)
    if numbers and (not named or "amdhsa" in named[1]):
        return hsa_v2.target_of(*map(int, numbers.groups()))
    if named:
        return targets.from_text(named[1])
    return targets.from_flags(int(flags[1], 16) & 0xFFF, 3) if flags else None
