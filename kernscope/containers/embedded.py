"""Code objects and bundles that a program keeps as plain data, found by their magic bytes."""

from collections.abc import Iterator

from kernscope.binary import elf
from kernscope.binary.span import Span
from kernscope.containers import bundle
from kernscope.containers.member import Item, Member
from kernscope.errors import FormatError

_ZLIB_AND_ZSTD_STARTS = (b"\x78", b"\x28\xb5\x2f\xfd")


def members(span: Span) -> Iterator[Item]:
    """Most magic bytes in data are only constants, so what does not parse is passed over in silence."""
    end, bundles = 0, 0
    for at in span.find([elf.MAGIC, bundle.MAGIC, bundle.COMPRESSED_MAGIC]):
        if at < end:
            continue
        head = span.peek(at, 64)
        try:
            if elf.is_device_image(head):
                size = elf.Elf(span.part(at, span.size - at, "data"), head).extent()
                found, stop = [Member(f"data at {at:#x}", at, size, is_code=True)], at + size
            elif bundle.recognise(head):
                found, stop = bundle.read_one(span, at, bundles)
            else:
                continue
            if found and all(_is_plausible(span, member) for member in found):
                yield from found
                end, bundles = stop, bundles + bundle.recognise(head)
        except FormatError:
            continue


def _is_plausible(span: Span, member: Member) -> bool:
    fits = member.size >= 64 and member.offset + member.size <= span.size
    return fits and (not member.unpack or span.peek(member.offset, 4).startswith(_ZLIB_AND_ZSTD_STARTS))
