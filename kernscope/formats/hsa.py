"""HSA code objects V3 and later: a msgpack note, and a descriptor at each symbol `name.kd`."""

from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter, itemgetter

import msgspec

from kernscope.binary import elf
from kernscope.binary.span import c_string
from kernscope.formats import descriptor
from kernscope.formats.records import UNSTATED, CodeObject, Kernel

OS_ABI = 64
NOTE = (b"AMDGPU", 32)
_SYMBOL_OF, _NAME_OF = attrgetter("symbol"), itemgetter(0)


class _Metadata(msgspec.Struct):
    kernels: list[Kernel] = msgspec.field(name="amdhsa.kernels")


_METADATA = msgspec.msgpack.Decoder(_Metadata, strict=False)


def recognise(image: elf.Elf) -> bool:
    return image.os_abi == OS_ABI and image.abi_version >= 1


def decode_metadata(note: bytes | memoryview) -> list[Kernel]:
    """Return the kernels of one note. Their symbols still end in `.kd`."""
    return _METADATA.decode(note).kernels


def read(image: elf.Elf, code: CodeObject) -> Iterator[int]:
    code.abi = "hsa"
    for owner, kind, note in image.notes():  # a link of several objects keeps the note of each
        if (owner, kind) == NOTE:
            code.kernels += decode_metadata(note)
    symbols, strings = image.symbol_table(elf.SHT_DYNSYM, elf.SHT_SYMTAB)
    has_note = bool(code.kernels)
    if not has_note:
        defined = sorted((s[2:4], name) for s in symbols if s[2] and (name := c_string(strings, s[0])).endswith(".kd"))
        code.kernels = [Kernel(name) for name in dict.fromkeys(name for _, name in defined)]
    places, problems = _locate(_Names(list(map(_SYMBOL_OF, code.kernels)), strings, list(map(_NAME_OF, symbols))))
    code.problems += problems
    if places:
        _add_descriptors(image, code.kernels, symbols, places)
    if not has_note:
        for kernel in code.kernels:
            descriptor.fill_unstated(kernel, code)
    return (symbols[function][3] for _, _, function in places if function)


class _Names(msgspec.Struct, gc=False):
    """The kernels' symbols, and the symbol table's. Megabytes of them are far quicker to compare than to hash."""

    kernels: list[str]
    strings: bytes
    offsets: list[int]

    def __hash__(self) -> int:
        return len(self.strings)


# A kernel's number, and the numbers of the descriptor's symbol and of the function's (0 if none).
_Place = tuple[int, int, int]


@lru_cache(maxsize=1)  # the code objects of one bundle nearly always have the same names in the same order
def _locate(names: _Names) -> tuple[list[_Place], list[str]]:
    """Return the places of the kernels that have a descriptor, and a problem for each that has none."""
    strings = names.strings
    number_of = {strings[at : strings.find(0, at)]: number for number, at in enumerate(names.offsets)}
    places, problems = [], []
    for row, symbol in enumerate(names.kernels):
        name = symbol.encode()
        if name.endswith(b".kd") and (own := number_of.get(name)):
            places.append((row, own, number_of.get(name[:-3], 0)))
        else:
            problems.append(f"there is no descriptor {symbol}")
    return places, problems


def _add_descriptors(
    image: elf.Elf, kernels: list[Kernel], symbols: list[elf.SymbolTuple], places: list[_Place]
) -> None:
    """Give each kernel its descriptor and the size of its code, with one read."""
    offsets, current, shift = [], -1, 0
    for _, own, _ in places:
        _, _, section, value, _ = symbols[own]
        if section != current:
            current, shift = section, image.file_offset(section, 0)
        offsets.append(value + shift)
    low, size = min(offsets), descriptor.SIZE
    data = image.span.read(low, max(offsets) + size - low, "the kernel descriptors")
    for at, (row, _, function) in zip(offsets, places, strict=True):
        at -= low
        kernel = kernels[row]
        kernel.descriptor = data[at : at + size]
        kernel.code_bytes = symbols[function][4] & 0xFFFFFFFF or UNSTATED  # hand-written code leaves it 0
