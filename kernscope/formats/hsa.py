"""HSA code objects V3 and later: a msgpack note, and a descriptor at each symbol `name.kd`."""

from collections import deque
from collections.abc import Iterable, Iterator
from operator import attrgetter, itemgetter

import msgspec
import numpy as np

from kernscope.binary import elf
from kernscope.binary.span import c_string
from kernscope.formats import descriptor
from kernscope.formats.records import UNSTATED, CodeObject, Kernel

OS_ABI = 64
NOTE = (b"AMDGPU", 32)
_AT_ONCE = 128 * descriptor.SIZE  # bytes
_SYMBOL_OF = attrgetter("symbol")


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
    symbols = image.symbol_table(elf.SHT_DYNSYM, elf.SHT_SYMTAB)
    has_note = bool(code.kernels)
    if not has_note:
        rows = zip(symbols.section, symbols.value, (c_string(symbols.strings, at) for at in symbols.name), strict=True)
        defined = sorted(row for row in rows if row[0] and row[2].endswith(".kd"))
        code.kernels = [Kernel(name) for name in dict.fromkeys(name for _, _, name in defined)]
    locate = _locate_again if len(code.kernels) > 1 else _locate
    places = locate(symbols, list(map(_SYMBOL_OF, code.kernels)))
    if len(places) < len(code.kernels):
        missing = sorted(set(range(len(code.kernels))) - {row for row, _, _ in places})
        code.problems += [f"there is no descriptor {code.kernels[row].symbol}" for row in missing]
    _add_descriptors(image, code.kernels, symbols, places)
    if not has_note:
        for kernel in code.kernels:
            descriptor.fill_unstated(kernel, code)
    return (symbols.value[function] for _, _, function in places if function)


# A kernel's number, and the numbers of the descriptor's symbol and of the function's (0 if none).
_Place = tuple[int, int, int]
_FUNCTION_OF = itemgetter(2)


def _numbers(strings: bytes, offsets: Iterable[tuple[int, int]]) -> dict[bytes, int]:
    return {strings[at : strings.find(0, at)]: number for number, at in offsets}


def _locate(symbols: elf.Symbols, kernels: list[str]) -> list[_Place]:
    """Return the places of the kernels that have a descriptor."""
    number_of = _numbers(symbols.strings, enumerate(symbols.name))
    if len(number_of) < len(symbols.name):  # of equal names, the first in the strings counts: `_Located` needs that
        number_of = _numbers(symbols.strings, sorted(enumerate(symbols.name), key=itemgetter(1), reverse=True))
    places = []
    for row, symbol in enumerate(kernels):
        name = symbol.encode()
        if name.endswith(b".kd") and (own := number_of.get(name)):
            places.append((row, own, number_of.get(name[:-3], 0)))
    return places


class _Located:
    """The places in one object, and all that they rest on: the names up to the last that a kernel has."""

    def __init__(self, symbols: elf.Symbols, kernels: list[str], places: list[_Place]) -> None:
        _, descriptors, functions = zip(*places, strict=True)
        last = max(itemgetter(*descriptors, *functions)(symbols.name))
        self.places, self._kernels = places, kernels
        self._strings = symbols.strings[: symbols.strings.find(0, last) + 1]
        self._offsets = self._offsets_in(symbols)

    def holds_for(self, symbols: elf.Symbols, kernels: list[str]) -> bool:
        return (
            kernels == self._kernels
            and self._offsets_in(symbols) == self._offsets
            and symbols.strings.startswith(self._strings)
        )

    def _offsets_in(self, symbols: elf.Symbols) -> bytes:
        return np.minimum(symbols.name, len(self._strings)).tobytes()


_last: deque[_Located] = deque(maxlen=1)


def _locate_again(symbols: elf.Symbols, kernels: list[str]) -> list[_Place]:
    """A bundle's objects mostly differ only in other symbols, and long names are quicker to compare than to hash."""
    if _last and (last := _last[0]).holds_for(symbols, kernels):
        return last.places
    places = _locate(symbols, kernels)
    if len(places) == len(kernels) and all(map(_FUNCTION_OF, places)) and symbols.strings.endswith(b"\0"):
        _last.append(_Located(symbols, kernels, places))
    return places


def _add_descriptors(image: elf.Elf, kernels: list[Kernel], symbols: elf.Symbols, places: list[_Place]) -> None:
    """Give each kernel its descriptor and the size of its code. Descriptors mostly follow each other."""
    sections, values, sizes, size = symbols.section, symbols.value, symbols.size, descriptor.SIZE
    current, shift, data, start, last = -1, 0, b"", 0, -1
    for row, own, function in places:
        if sections[own] != current:
            current = sections[own]
            shift = image.file_offset(current, 0)
        at = values[own] + shift - start
        if not 0 <= at <= last:
            start, at = start + at, 0
            length = size if len(places) == 1 else max(size, min(_AT_ONCE, image.span.size - start))
            data, last = image.span.read(start, length, "the kernel descriptors"), length - size
        kernel = kernels[row]
        kernel.descriptor = data[at : at + size]
        kernel.code_bytes = sizes[function] & 0xFFFFFFFF or UNSTATED  # hand-written code leaves it 0
