"""What a container yields."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import msgspec

from kernscope.binary.span import Span


class Member(msgspec.Struct, frozen=True, gc=False):
    """A range of a container's bytes. The walk checks the range, so a bad one costs only this member."""

    name: str
    offset: int
    size: int
    unpack: Callable[[Span], IO[bytes]] | None = None  # turns the stored bytes into a stream of plain ones
    unpacked_size: int = 0
    bundle: int | str | None = None  # members of one bundle are alternatives, of which the runtime loads one
    target: str = ""  # the target that the container files it under
    is_code: bool = False  # the container says that this is GPU code, so not to recognise it is a problem
    reader: "Reader | None" = None  # how to open it, where its first bytes do not tell
    can_wait: bool = False  # it is only searched for code, so the walk takes it after the others


class Damage(NamedTuple):
    """Something that was skipped. The members after it still come."""

    message: str


class Reference(NamedTuple):
    """The code is kept in other files: the archives that match `patterns`, under keys that start with `key`."""

    key: str
    patterns: list[str]


Item = Member | Damage | Reference
Reader = Callable[[Span], Iterator[Item]]
