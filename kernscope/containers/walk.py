"""Walk nested containers depth first, within the limits, so that damage costs only the part that has it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import msgspec

from kernscope import limits
from kernscope.binary import elf
from kernscope.binary.span import CHUNK, Span
from kernscope.containers import compression, reader_for, zip
from kernscope.containers.member import Damage, Item, Member, Reader, Reference
from kernscope.errors import FormatError

HEAD_BYTES = 64
_IN_MEMORY = 96 << 20  # a larger member is unpacked into a temporary file
# What reading damaged input may raise. msgspec raises the last two on bad strings and deep nesting.
READ_ERRORS = (FormatError, OSError, MemoryError, msgspec.MsgspecError, UnicodeError, RecursionError)

Route = tuple[int, ...]


class Place(msgspec.Struct, frozen=True, gc=False):
    """Where something lies within its file."""

    route: Route = ()  # its number within each container on the way
    names: tuple[str, ...] = ()  # the same, for people
    bundle: tuple[Route, int | str] | None = None  # the outermost bundle that it is part of
    target: str = ""
    is_code: bool = False
    stored_share: float | None = None  # bytes on disk for each of its bytes, if it is compressed

    def __str__(self) -> str:
        return " › ".join(self.names)

    def enter(self, number: int, member: Member) -> "Place":
        names, bundle, share = self.names, self.bundle, self.stored_share
        if bundle is None and member.bundle is not None:
            bundle = (self.route, member.bundle)
            names += (f"bundle {member.bundle}",)
        if member.unpack:
            share = (share or 1) * member.size / max(member.unpacked_size, 1)
        names += (member.name,) if member.name else ()
        return Place((*self.route, number), names, bundle, member.target or self.target, member.is_code, share)


class Leaf(msgspec.Struct, gc=False):
    """Bytes that are no container. The span is valid until the walk goes on."""

    span: Span
    head: bytes


class Lull:
    """The members that can wait come next. They are out of the file's order, which their routes still give."""


Found = Iterator[tuple[Place, Leaf | Damage | Reference | Lull]]
TOP = Place()


def cause(error: BaseException) -> str:
    """Say why reading failed, for any of `READ_ERRORS`."""
    if isinstance(error, OSError):
        return f"cannot be read: {error.strerror or error}"
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    return str(error) if isinstance(error, FormatError) else f"damaged metadata: {error}"


class Walk:
    """One pass over one file. Members whose place is not `wanted` are neither read nor unpacked."""

    def __init__(self, span: Span, wanted: Callable[[Place], bool] | None = None) -> None:
        self._span, self._wanted = span, wanted
        self._allowance = max(limits.EXPANSION * span.size, limits.EXPANSION_FLOOR)
        self._spent = 0

    def __iter__(self) -> Found:
        return self._visit(self._span, TOP, None)

    def _visit(self, span: Span, place: Place, reader: Reader | None) -> Found:
        try:
            if reader is None:
                head = span.peek(0, HEAD_BYTES)
                reader = None if elf.is_device_image(head) else reader_for(head)
                if reader is None:
                    yield place, Leaf(span, head)
                    return
            limits.enforce(len(place.route) + 1, limits.NESTING, "containers within containers")
            for number, item in _waiting_last(reader(span)):
                if not isinstance(item, Member):
                    yield place, item
                    continue
                inner = place.enter(number, item)
                if self._wanted is None or self._wanted(inner):
                    self._spend(item, span)
                    yield from self._visit_member(span, inner, item)
        except READ_ERRORS as error:
            yield place, Damage(cause(error))

    def _spend(self, member: Member, span: Span) -> None:
        """Count overlapping members too, as they multiply the work just as compression does."""
        self._spent += 0 if member.unpack else min(max(member.size, 0), span.size)
        limits.enforce(self._spent, self._allowance, "bytes that this file unpacks to")

    def _visit_member(self, span: Span, place: Place, member: Member) -> Found:
        try:
            stored = span.part(member.offset, member.size, "this member")
            if member.unpack is None:
                yield from self._visit(stored, place, member.reader)
                return
            limits.enforce(member.unpacked_size, limits.MEMBER_BYTES, "bytes that this member unpacks to")
            limits.enforce(self._spent + member.unpacked_size, self._allowance, "bytes that this file unpacks to")
            self._spent += max(member.unpacked_size, 0)
            with _unpacked(stored, member) as plain:
                yield from self._visit(plain, place, member.reader)
        except READ_ERRORS as error:
            yield place, Damage(cause(error))


def _waiting_last(items: Iterator[Item]) -> Iterator[tuple[int, Item | Lull]]:
    """Number the items in the order that they come."""
    waiting = []
    for number, item in enumerate(items):
        if isinstance(item, Member) and item.can_wait:
            waiting.append((number, item))
        else:
            yield number, item
    if waiting:
        yield -1, Lull()
        yield from waiting


@contextmanager
def _unpacked(stored: Span, member: Member) -> Iterator[Span]:
    """Unpack no more than the header claims."""
    assert member.unpack
    claimed = member.unpacked_size
    plain: IO[bytes] | memoryview
    with ExitStack() as held:
        try:
            with member.unpack(stored) as stream:
                if claimed <= _IN_MEMORY:
                    plain, size = compression.into_memory(stream, max(claimed, 0) + 1)
                    held.enter_context(plain)  # freed before the next one, even if a span is still about
                else:
                    plain = file = held.enter_context(tempfile.TemporaryFile())
                    while file.tell() <= claimed and (chunk := stream.read(CHUNK)):
                        file.write(chunk)
                    size = file.tell()
        except (*compression.ERRORS, *zip.ERRORS) as error:
            raise FormatError(f"cannot be decompressed: {error}") from error
        if size != claimed:
            raise FormatError(f"does not unpack to the {claimed:,} bytes that its header claims")
        yield Span(plain, 0, claimed)
