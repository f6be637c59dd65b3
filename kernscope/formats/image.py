"""An ELF image for an AMD GPU: what all ABIs share, and the choice of the reader for the rest.

A reader is a module with `recognise(image)` and `read(image, code)`, and a place in `ABIS`. Its `read` may
return the addresses of the kernels, which speeds up the search for other functions.
"""

from collections.abc import Sequence

from kernscope.binary import elf
from kernscope.binary.span import SMALL, Span
from kernscope.errors import FormatError
from kernscope.formats import hsa, hsa_v2, mesa, pal, r600, symbols
from kernscope.formats.records import CodeObject
from kernscope.hardware import targets
from kernscope.hardware.targets import Target

ABIS = (r600, hsa, hsa_v2, pal, mesa)

recognise = elf.is_device_image


def read(span: Span, head: bytes, wanted: Sequence[Target]) -> list[CodeObject]:
    if span.size <= SMALL and not isinstance(span.stream, bytes):
        span = Span.of(span.read(0, span.size, "the code object"))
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
            kernel_addresses = abi.read(image, code)
            break
    else:
        raise FormatError(f"an AMD GPU ELF file with the unknown OS ABI {image.os_abi}")
    if code.abi != "hsa":
        code.listing = (image.section_data(".AMDGPU.disasm") or b"").decode(errors="replace")
    if is_relocatable or image.count_functions() > len(code.kernels):
        symbols.add(image, code, kernel_addresses or ())
    return [code]
