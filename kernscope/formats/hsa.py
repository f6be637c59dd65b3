"""HSA code objects V3 and later: a msgpack note, and a descriptor at each symbol `name.kd`."""

from functools import lru_cache
from operator import itemgetter

import msgspec

from kernscope.binary import elf
from kernscope.formats import descriptor
from kernscope.formats.records import UNSTATED, CodeObject, Kernel

OS_ABI = 64
NOTE = (b"AMDGPU", 32)


class _Metadata(msgspec.Struct):
    kernels: list[Kernel] = msgspec.field(name="amdhsa.kernels")


_METADATA = msgspec.msgpack.Decoder(_Metadata, strict=False)


def recognise(image: elf.Elf) -> bool:
    return image.os_abi == OS_ABI and image.abi_version >= 1


def decode_metadata(note: bytes | memoryview) -> list[Kernel]:
    """Return the kernels of one note. Their symbols still end in `.kd`."""
    return _METADATA.decode(note).kernels


def read(image: elf.Elf, code: CodeObject) -> None:
    code.abi = "hsa"
    for owner, kind, note in image.notes():  # a link of several objects keeps the note of each
        if (owner, kind) == NOTE:
            code.kernels += decode_metadata(note)
    symbols, names = image.symbol_table(elf.SHT_DYNSYM, elf.SHT_SYMTAB)
    index = _index_descriptors(names, tuple(map(itemgetter(0), symbols)))
    if code.kernels:
        _add_descriptors(image, code, symbols, index)
        return
    defined = sorted((symbols[own][2:4], name) for name, (own, _) in index.items() if symbols[own][2])
    code.kernels = [Kernel(name) for _, name in defined]
    _add_descriptors(image, code, symbols, index)
    for kernel in code.kernels:
        descriptor.fill_unstated(kernel, code)


@lru_cache(maxsize=1)  # the code objects of one bundle nearly always have the same names in the same order
def _index_descriptors(names: bytes, offsets: tuple[int, ...]) -> dict[str, tuple[int, int]]:
    """Map each `name.kd` to the numbers of its own symbol and of the function's, or 0 if there is none."""
    number_of = {names[at : names.find(0, at)]: number for number, at in enumerate(offsets)}
    return {
        name.decode(errors="replace"): (number, number_of.get(name[:-3], 0))
        for name, number in number_of.items()
        if name.endswith(b".kd")
    }


def _add_descriptors(
    image: elf.Elf, code: CodeObject, symbols: list[elf.SymbolTuple], index: dict[str, tuple[int, int]]
) -> None:
    """Give each kernel its descriptor and the size of its code, with one read."""
    kernels = code.kernels
    try:
        pairs = [index[kernel.symbol] for kernel in kernels]
    except KeyError:
        code.problems += [f"there is no descriptor {k.symbol}" for k in kernels if k.symbol not in index]
        kernels = [kernel for kernel in kernels if kernel.symbol in index]
        pairs = [index[kernel.symbol] for kernel in kernels]
    if not kernels:
        return
    own = [symbols[number] for number, _ in pairs]
    shifts = {section: image.file_offset(section, 0) for section in {symbol[2] for symbol in own}}
    offsets = [value + shifts[section] for _, _, section, value, _ in own]
    low, size = min(offsets), descriptor.SIZE
    data = image.span.read(low, max(offsets) + size - low, "the kernel descriptors")
    for kernel, at, (_, function) in zip(kernels, offsets, pairs, strict=True):
        at -= low
        kernel.descriptor = data[at : at + size]
        kernel.code_bytes = symbols[function][4] & 0xFFFFFFFF or UNSTATED  # hand-written code leaves it 0
