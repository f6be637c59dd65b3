"""What a symbol table adds to any ABI's kernels: the other functions, and LDS that the linker has yet to place."""

from collections.abc import Iterable, Iterator

import numpy as np

from kernscope.binary import elf
from kernscope.binary.span import c_string
from kernscope.formats.records import CodeObject, Function, LdsSymbol

_SHN_AMDGPU_LDS = 0xFF00
_FEW = 32  # lengths of names: trying more costs as much as decoding them all


def add(image: elf.Elf, code: CodeObject, kernel_addresses: Iterable[int]) -> None:
    """Most symbols are the kernels' own, so they are sifted before their long names are decoded."""
    table = image.symbol_table(elf.SHT_SYMTAB, elf.SHT_DYNSYM)
    offsets, sections, values = map(np.asarray, (table.name, table.section, table.value))
    is_absolute, is_lds = sections == elf.SHN_ABS, sections == _SHN_AMDGPU_LDS

    def named(chosen: np.ndarray) -> Iterator[tuple[str, int]]:
        return ((c_string(table.strings, table.name[row]), row) for row in np.flatnonzero(chosen).tolist())

    code.lds_symbols += [LdsSymbol(name, table.size[row], table.value[row]) for name, row in named(is_lds)]

    is_function = (np.frombuffer(table.info, np.uint8) & 15 == elf.STT_FUNC) & (sections > 0) & ~is_absolute & ~is_lds
    if code.format == "linked":  # before that, addresses count from each section's start
        taken = set(kernel_addresses)
        is_function[is_function] = [address not in taken for address in values[is_function].tolist()]
    known = {kernel.symbol for kernel in code.kernels}
    sizes = {name: table.size[row] for name, row in named(is_function) if known.isdisjoint((name, f"{name}.kd"))}
    described = {function.symbol: function for function in code.functions}
    figures = _figures(offsets[is_absolute], values[is_absolute], table.strings, sizes)
    for name, size in sizes.items():
        if name not in described:
            code.functions.append(_function(name, figures))
        described.get(name, code.functions[-1]).code_bytes = size or None


def _figures(offsets: np.ndarray, values: np.ndarray, names: bytes, functions: Iterable[str]) -> dict[str, int]:
    """Recent LLVM leaves figures as absolute symbols. Decode those with a dot where a function's name would end."""
    lengths = np.array(list({len(name.encode()) for name in functions}), np.int64)
    if names and len(lengths) <= _FEW:
        following = np.frombuffer(names, np.uint8).take(offsets[:, None] + lengths, mode="clip")
        has_dot = (following == ord(".")).any(axis=1)
        offsets, values = offsets[has_dot], values[has_dot]
    return {c_string(names, at): value for at, value in zip(offsets.tolist(), values.tolist(), strict=True)}


def _function(name: str, figures: dict[str, int]) -> Function:
    recursion = figures.get(f"{name}.has_recursion")
    return Function(
        name,
        vgprs=figures.get(f"{name}.num_vgpr"),
        agprs=figures.get(f"{name}.num_agpr"),
        scratch_bytes=figures.get(f"{name}.private_seg_size"),
        recursive=None if recursion is None else bool(recursion),
    )
