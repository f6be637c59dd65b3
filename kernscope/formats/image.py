"""An ELF image for an AMD GPU: what all ABIs share, and the choice of the reader for the rest.

A reader is a module with `recognise(image)` and `read(image, code)`, and a place in `ABIS`.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from kernscope.binary import elf
from kernscope.binary.span import Span, c_string
from kernscope.errors import FormatError
from kernscope.formats import hsa, hsa_v2, mesa, pal, r600
from kernscope.formats.records import CodeObject, Function, LdsSymbol
from kernscope.hardware import targets
from kernscope.hardware.targets import Target

ABIS = (r600, hsa, hsa_v2, pal, mesa)
_SHN_AMDGPU_LDS = 0xFF00
_FEW = 32  # lengths of names: trying more costs as much as decoding them all

recognise = elf.is_device_image


def read(span: Span, head: bytes, wanted: Sequence[Target]) -> list[CodeObject]:
    image = elf.Elf(span, head)
    version = image.abi_version + 2 if image.os_abi == hsa.OS_ABI else None
    is_relocatable = image.type == elf.ET_REL
    target = targets.from_flags(image.flags & 0xFFF, version)
    code = CodeObject("relocatable" if is_relocatable else "linked", None, version, target)
    code.generic_version = image.flags >> 24 or None
    if wanted and version != 2 and not any(choice.admits(target) for choice in wanted):  # V2 names it in a note
        return [code]
    for abi in ABIS:
        if abi.recognise(image):
            abi.read(image, code)
            break
    else:
        raise FormatError(f"an AMD GPU ELF file with the unknown OS ABI {image.os_abi}")
    if code.abi != "hsa":
        code.listing = (image.section_data(".AMDGPU.disasm") or b"").decode(errors="replace")
    if is_relocatable or image.count_functions() > len(code.kernels):
        _add_symbols(image, code)
    return [code]


def _add_symbols(image: elf.Elf, code: CodeObject) -> None:
    """Add the functions that are no kernels, with the figures that recent LLVM leaves as absolute symbols."""
    packed, names = image.raw_symbol_table(elf.SHT_SYMTAB, elf.SHT_DYNSYM)
    known = {kernel.symbol for kernel in code.kernels}
    sizes: dict[str, int] = {}
    for at, info, section, value, size in image.unpack_symbols(packed, with_absolute=False):
        if section == _SHN_AMDGPU_LDS:
            code.lds_symbols.append(LdsSymbol(c_string(names, at), size, value))
        elif info & 15 == elf.STT_FUNC and section:
            name = c_string(names, at)
            if f"{name}.kd" not in known and name not in known:
                sizes[name] = size
    described = {function.symbol: function for function in code.functions}
    figures = _figures(*image.absolute_symbols(packed), names, sizes)
    for name, size in sizes.items():
        if name not in described:
            code.functions.append(_function(name, figures))
        described.get(name, code.functions[-1]).code_bytes = size or None


def _figures(offsets: np.ndarray, values: np.ndarray, names: bytes, functions: Iterable[str]) -> dict[str, int]:
    """Most absolute symbols are the kernels' own. Decode only those with a dot where a function's name would end."""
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
