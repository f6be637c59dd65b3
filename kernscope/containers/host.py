"""Host libraries, objects and executables: which sections hold GPU code, in ELF and in Windows' PE and COFF."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from kernscope.binary import elf
from kernscope.binary.span import Span, c_string
from kernscope.containers import bundle, embedded, kpack, offload_binary
from kernscope.containers.member import Damage, Item, Member, Reader

# A linked PE file keeps only 8 characters of a section's name.
_READERS: dict[str, Reader] = {
    ".hip_fatbin": bundle.members,
    ".hip_fat": bundle.members,
    ".llvm.offloading": offload_binary.members,
    ".llvm.of": offload_binary.members,
    ".rocm_kpack_ref": kpack.references,
    ".kpackrf": kpack.references,
}
_NEVER_CODE = (".nv", "__nv", ".eh_frame", ".gcc_except", ".got", ".debug", ".reloc", ".pdata", ".xdata")
_COFF_MACHINES = (b"\x64\x86", b"\x64\xaa")  # x86-64, Arm64
_COFF_HEADER = struct.Struct("<2xH4xIIH2x")  # sections, offset and count of symbols, size of the optional header
_BIGOBJ_HEADER = struct.Struct("<44xIII")
_BIGOBJ_START = b"\0\0\xff\xff\x02\0"
_COFF_SECTION = struct.Struct("<8sI4xII12xI")  # name, size in memory, size and offset in the file, flags
_IMAGE_SCN_CNT_INITIALIZED_DATA = 0x40


class _Section(NamedTuple):
    name: str
    offset: int
    size: int  # in the file
    is_data: bool


def recognise(head: bytes) -> bool:
    if head.startswith(elf.MAGIC):
        return not elf.is_device_image(head) and head[5:6] != b"\2"  # ROCm has no big-endian host
    is_object = head.startswith(_COFF_MACHINES) and head[16:18] == b"\0\0"
    return is_object or head.startswith(_BIGOBJ_START) or (head.startswith(b"MZ") and b"\0" in head)


def members(span: Span) -> Iterator[Item]:
    sections = list(_elf_sections(span) if span.peek(0, 4) == elf.MAGIC else _coff_sections(span))
    is_split = any(_READERS.get(section.name) is kpack.references for section in sections)
    for name, offset, size, is_data in sections:
        if name in _READERS:
            if size:
                yield Member(name, offset, size, reader=_READERS[name])
            elif _READERS[name] is bundle.members and not is_split:
                yield Damage(f"its {name} section is empty, as in a debug file: load the library itself")
        elif name.startswith(bundle.MAGIC.decode()):  # -fgpu-rdc: one section per entry
            if size > 1:
                yield bundle.entry(name[len(bundle.MAGIC) :], offset, size, 0)
        elif is_data and size >= 64 and not name.startswith(_NEVER_CODE):
            yield Member(name, offset, size, reader=embedded.members, can_wait=True)


def _elf_sections(span: Span) -> Iterator[_Section]:
    for section in elf.Elf(span).sections():
        flags = section.flags & (elf.SHF_ALLOC | elf.SHF_EXECINSTR)
        is_data = section.type == elf.SHT_PROGBITS and flags == elf.SHF_ALLOC
        yield _Section(section.name, section.offset, 0 if section.type == elf.SHT_NOBITS else section.size, is_data)


def _coff_sections(span: Span) -> Iterator[_Section]:
    """Layouts are from Microsoft's "PE Format"."""
    head, at = span.peek(0, 64), 0
    if head.startswith(b"MZ"):
        at = int.from_bytes(head[60:64], "little") + 4
        if span.peek(at - 4, 4) != b"PE\0\0":
            return
    if head.startswith(_BIGOBJ_START):
        count, symbols_at, symbols = span.unpack(_BIGOBJ_HEADER, 0, "the COFF header")
        table_at, strings_at = _BIGOBJ_HEADER.size, symbols_at + 20 * symbols
    else:
        count, symbols_at, symbols, optional = span.unpack(_COFF_HEADER, at, "the COFF header")
        table_at, strings_at = at + _COFF_HEADER.size + optional, symbols_at + 18 * symbols
    table = span.read(table_at, count * _COFF_SECTION.size, "the section table")
    for short, loaded_size, size, offset, flags in _COFF_SECTION.iter_unpack(table):
        name = c_string(short)
        if name[:1] == "/" and name[1:].isdecimal():
            name = c_string(span.peek(strings_at + int(name[1:]), 256))
        size = min(size, loaded_size or size) if offset else 0
        yield _Section(name, offset, size, bool(flags & _IMAGE_SCN_CNT_INITIALIZED_DATA))
