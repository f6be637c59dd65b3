"""Wheels and other zip files."""

import lzma
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

from kernscope.binary.span import Span
from kernscope.containers.member import Item, Member
from kernscope.errors import FormatError

# What zipfile raises on damage, encryption and unknown methods.
ERRORS = (zipfile.BadZipFile, lzma.LZMAError, NotImplementedError, RuntimeError, ValueError, OverflowError)


def recognise(head: bytes) -> bool:
    return head.startswith(b"PK\3\4")


def members(span: Span) -> Iterator[Item]:
    try:
        archive = zipfile.ZipFile(span.open())
    except ERRORS as error:
        raise FormatError(f"a damaged zip file: {error}") from error
    for info in archive.infolist():
        if info.file_size:
            yield Member(
                info.filename, info.header_offset, info.compress_size, partial(_open, archive, info), info.file_size
            )


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo, stored: Span) -> IO[bytes]:
    return archive.open(info)
