"""Just enough of little-endian ELF to reach sections, notes and symbols with a few positioned reads.

Layouts are from the System V gABI. Symbols are read in place, as a large library has hundreds of thousands:
that takes a little-endian host.
"""

import struct
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from kernscope.binary.span import Span, c_string
from kernscope.errors import FormatError

MAGIC = b"\x7fELF"
EM_AMDGPU = 224
ET_REL = 1
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 1, 2, 3, 7, 8, 11
SHF_ALLOC, SHF_EXECINSTR = 2, 4
STT_OBJECT, STT_FUNC = 1, 2
SHN_LORESERVE, SHN_ABS, SHN_XINDEX = 0xFF00, 0xFFF1, 0xFFFF
_PT_LOAD, _PT_DYNAMIC, _PT_NOTE = 1, 2, 4
_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_GNU_HASH = 4, 5, 6, 10, 0x6FFFFEF5

# By EI_CLASS: 1 is ELF32, 2 is ELF64.
_HEADER = {1: struct.Struct("<7xBB7xHH8xIII4xH2xHH"), 2: struct.Struct("<7xBB7xHH12xQQI4xH2xHH")}
_SECTION = {1: struct.Struct("<7I12x"), 2: struct.Struct("<II4QI20x")}
_SEGMENT = {1: struct.Struct("<3I4xI12x"), 2: struct.Struct("<I4xQQ8xQ16x")}
_SYMBOL_BYTES = {1: 16, 2: 24}
_SYMBOL_INFOS = {1: slice(12, None, 16), 2: slice(4, None, 24)}
_NOTE = struct.Struct("<III")
_NOTE_BYTES = _NOTE.size
_DYNAMIC = struct.Struct("<qQ")

# Fields of a section's tuple.
NAME, TYPE, FLAGS, ADDRESS, OFFSET, SIZE, LINK = range(7)
_TYPE_OF = itemgetter(TYPE)
SectionTuple = tuple[int, ...]


class Section(NamedTuple):
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int


class Symbol(NamedTuple):
    name: str
    type: int
    section: int
    value: int
    size: int


class Symbols(msgspec.Struct, gc=False):
    """A symbol table as columns, which decode only the items that are asked for."""

    name: memoryview  # offsets into `strings`
    info: bytes
    section: Sequence[int]
    value: memoryview
    size: memoryview
    strings: bytes


def is_device_image(head: bytes) -> bool:
    """Tell whether these first bytes open an ELF file for an AMD GPU."""
    return head[:4] == MAGIC and head[18:20] == b"\xe0\x00"


class Elf:
    """One ELF file. Without section headers, its segments stand in for sections."""

    def __init__(self, span: Span, head: bytes | None = None) -> None:
        head = head or span.peek(0, 64)
        self.span = span
        if len(head) < 64 or head[4] not in _HEADER or head[5] != 1:
            raise FormatError("the ELF header is cut short or damaged")
        self._class = head[4]
        self.is_32_bit = self._class == 1
        (
            self.os_abi,
            self.abi_version,
            self.type,
            self.machine,
            self._segments_at,
            self._sections_at,
            self.flags,
            self._segment_count,
            count,
            self._names_index,
        ) = _HEADER[self._class].unpack_from(head)
        self.has_section_headers = self._sections_at != 0
        self.table: list[SectionTuple] = self._read_sections(count) if self._sections_at else self._imitate_sections()
        self._types = list(map(_TYPE_OF, self.table))

    def _records(self, layout: struct.Struct, offset: int, count: int, what: str) -> list[Any]:
        return list(layout.iter_unpack(self.span.read(offset, count * layout.size, what)))

    def _read_sections(self, count: int) -> list[SectionTuple]:
        layout = _SECTION[self._class]
        if count == 0 or self._names_index == SHN_XINDEX:  # too large for the header: section 0 holds them
            first = self.span.unpack(layout, self._sections_at, "the section table")
            count = count or first[SIZE]
            self._names_index = first[LINK] if self._names_index == SHN_XINDEX else self._names_index
        return self._records(layout, self._sections_at, count, "the section table")

    def _segments(self) -> list[tuple[int, int, int, int]]:
        """Return type, offset, address and size in the file."""
        return self._records(_SEGMENT[self._class], self._segments_at, self._segment_count, "the segment table")

    def _imitate_sections(self) -> list[SectionTuple]:
        segments = self._segments()
        kinds = {_PT_LOAD: SHT_PROGBITS, _PT_NOTE: SHT_NOTE}
        self.table = [(0,) * 7]
        self.table += [
            (0, kinds[k], SHF_ALLOC, address, at, size, 0) for k, at, address, size in segments if k in kinds
        ]
        dynamic = next(((at, size) for kind, at, _, size in segments if kind == _PT_DYNAMIC), None)
        if dynamic and self._class == 2 and self.machine == EM_AMDGPU:
            tags = dict(self._records(_DYNAMIC, dynamic[0], dynamic[1] // _DYNAMIC.size, "the dynamic segment"))
            if tags.keys() >= {_DT_SYMTAB, _DT_STRTAB, _DT_STRSZ}:
                size = self._count_dynamic_symbols(tags) * _SYMBOL_BYTES[2]
                symbols = (0, SHT_DYNSYM, 0, 0, self._offset_of(tags[_DT_SYMTAB]), size, len(self.table) + 1)
                self.table += [symbols, (0, SHT_STRTAB, 0, 0, self._offset_of(tags[_DT_STRTAB]), tags[_DT_STRSZ], 0)]
        return self.table

    def _count_dynamic_symbols(self, tags: dict[int, int]) -> int:
        if _DT_HASH in tags:  # nchain
            return int.from_bytes(self.span.read(self._offset_of(tags[_DT_HASH]) + 4, 4, "the hash table"), "little")
        following = (tags[tag] for tag in (_DT_GNU_HASH, _DT_STRTAB) if tags.get(tag, 0) > tags[_DT_SYMTAB])
        return (min(following, default=tags[_DT_SYMTAB]) - tags[_DT_SYMTAB]) // _SYMBOL_BYTES[2]

    def _section_at(self, address: int) -> int:
        loaded = (
            i for i, s in enumerate(self.table) if s[TYPE] == SHT_PROGBITS and 0 <= address - s[ADDRESS] < s[SIZE]
        )
        return next(loaded, 0)

    def _offset_of(self, address: int) -> int:
        return self.file_offset(self._section_at(address), address)

    def file_offset(self, section: int, value: int) -> int:
        """Return where a symbol's bytes lie in the file. Before linking, values count from the section's start."""
        if not 0 < section < len(self.table):
            raise FormatError(f"a symbol is said to lie in section {section}, which is none")
        own = self.table[section]
        return value + own[OFFSET] - (0 if self.type == ET_REL else own[ADDRESS])

    def extent(self) -> int:
        """Return the size of the file, which its headers imply."""
        ends = [s[OFFSET] + s[SIZE] for s in self.table if s[TYPE] != SHT_NOBITS]
        ends += [at + size for _, at, _, size in self._segments()]
        if self.has_section_headers:
            ends.append(self._sections_at + len(self.table) * _SECTION[self._class].size)
        return max(ends, default=0)

    def _contents(self, index: int, what: str) -> bytes:
        if index >= len(self.table):
            raise FormatError(f"{what} is said to be section {index}, but there are only {len(self.table)}")
        return self.span.read(self.table[index][OFFSET], self.table[index][SIZE], what)

    def sections(self) -> list[Section]:
        """Return the sections with their names."""
        names = self._contents(self._names_index, "the section names") if self.has_section_headers else b""
        return [Section(c_string(names, s[NAME]), *s[TYPE:LINK]) for s in self.table]

    def section_data(self, name: str) -> bytes | None:
        """Return the contents of the section of that name, if there is one."""
        return next((self.span.read(s.offset, s.size, name) for s in self.sections() if s.name == name), None)

    def notes(self) -> Iterator[tuple[bytes, int, memoryview]]:
        """Yield owner, type and data of each note. AMD pads both to 4 bytes, in ELF64 too."""
        index = -1
        for _ in range(self._types.count(SHT_NOTE)):
            index = self._types.index(SHT_NOTE, index + 1)
            offset, length = self.table[index][OFFSET:LINK]
            data, at = self.span.read(offset, length, "the note section"), 0
            while at + _NOTE_BYTES <= length:
                name_size, size, kind = _NOTE.unpack_from(data, at)
                start = at + _NOTE_BYTES + (name_size + 3 & ~3)
                if start + size > length:
                    raise FormatError(f"the note at offset {offset + at:,} runs past the end of its section")
                owner = data[at + _NOTE_BYTES : start].rstrip(b"\0")
                yield owner, kind, memoryview(data)[start : start + size]
                at = start + (size + 3 & ~3)

    def symbol_table(self, *preferred: int) -> Symbols:
        """Return the first table present among these section types."""
        data, link = self._packed_symbols(preferred)
        strings = b"" if link is None else self._contents(link, "the symbol names")
        view, infos = memoryview(data), data[_SYMBOL_INFOS[self._class]]
        halves, words = view.cast("H"), view.cast("I")
        if self.is_32_bit:
            table = Symbols(words[::4], infos, halves[7::8], words[1::4], words[2::4], strings)
        else:
            longs = view.cast("Q")
            table = Symbols(words[::6], infos, halves[3::12], longs[1::3], longs[2::3], strings)
        if not self.has_section_headers:
            stored = zip(table.section, table.value, strict=True)
            table.section = [self._section_at(value) if 0 < index < SHN_LORESERVE else index for index, value in stored]
        return table

    def _packed_symbols(self, preferred: tuple[int, ...]) -> tuple[bytes, int | None]:
        for kind in preferred:
            if kind in self._types:
                section = self.table[self._types.index(kind)]
                size = section[SIZE] - section[SIZE] % _SYMBOL_BYTES[self._class]
                return self.span.read(section[OFFSET], size, "the symbol table"), section[LINK]
        return b"", None

    def symbols(self) -> list[Symbol]:
        """Return every symbol with its name, from the fuller table."""
        table = self.symbol_table(SHT_SYMTAB, SHT_DYNSYM)
        rows = zip(table.name, table.info, table.section, table.value, table.size, strict=True)
        return [Symbol(c_string(table.strings, at), info & 15, *rest) for at, info, *rest in rows]

    def count_functions(self) -> int:
        """Count the function symbols of the fuller table, without reading a name."""
        data, _ = self._packed_symbols((SHT_SYMTAB, SHT_DYNSYM))
        return data[_SYMBOL_INFOS[self._class]].translate(_TYPE_OF_INFO).count(STT_FUNC)


_TYPE_OF_INFO = bytes(info & 15 for info in range(256))
