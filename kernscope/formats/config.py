"""The section `.AMDGPU.config`, which Mesa and R600 share: pairs of a register and its value, without names."""

import struct
from collections.abc import Collection, Iterable

from kernscope.binary import elf
from kernscope.errors import FormatError
from kernscope.formats.kernel_code import STT_AMDGPU_HSA_KERNEL

SECTION = ".AMDGPU.config"
Record = dict[int, int]


def split(pairs: Iterable[tuple[int, int]], openers: Collection[int]) -> list[Record]:
    """Return one record for each function. Each starts with one of the `openers`."""
    records: list[Record] = []
    for register, value in pairs:
        if register in openers:
            records.append({})
        elif not records:
            raise FormatError(f"{SECTION} starts with the unknown register {register:#x}")
        records[-1][register] = value
    return records


def read(image: elf.Elf, symbols: list[elf.Symbol], openers: Collection[int]) -> list[tuple[elf.Symbol, Record]]:
    """Pair the records with the functions, in address order. Of a function's aliases, the first counts."""
    data = image.section_data(SECTION) or b""
    records = split(struct.iter_unpack("<II", data[: len(data) // 8 * 8]), openers)
    functions = {
        (symbol.section, symbol.value): symbol
        for symbol in reversed(symbols)
        if symbol.type in (elf.STT_FUNC, STT_AMDGPU_HSA_KERNEL) and symbol.section
    }
    if len(records) != len(functions):
        raise FormatError(f"{SECTION} has {len(records)} records for {len(functions)} functions, so they do not pair")
    return [(functions[address], record) for address, record in zip(sorted(functions), records, strict=True)]
