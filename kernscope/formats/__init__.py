"""Read one code object or text into plain records. Nothing here knows pandas.

A format is a module with `recognise(head)` and `read(span, head, wanted)`, and a place in `FORMATS`.
"""

from collections.abc import Sequence

from kernscope.binary.span import Span
from kernscope.formats import image, portable, text
from kernscope.formats.records import CodeObject
from kernscope.hardware.targets import Target

FORMATS = (image, portable, text)


def read(span: Span, head: bytes, wanted: Sequence[Target] = ()) -> list[CodeObject]:
    """Return the code objects in these bytes: none if they are not ours.

    Those for targets that are not `wanted` may come back without their kernels.
    """
    for reader in FORMATS:
        if reader.recognise(head):
            return reader.read(span, head, wanted)
    return []
