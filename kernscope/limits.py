"""Limits on what an input may claim. Each is far above real use; past it, that part is refused."""

from kernscope.errors import FormatError

NESTING = 8  # containers within containers
BUNDLE_ENTRIES = 4096  # code objects in one offload bundle or offload binary
MEMBER_BYTES = 8 << 30  # one member, unpacked
EXPANSION = 1000  # all that a file unpacks to, as a multiple of its size...
EXPANSION_FLOOR = 256 << 20  # ...or this much, if that is more
READ_BYTES = 1 << 30  # one table, note or text that is held in memory
KERNARG_BYTES = 1 << 20  # one kernarg segment
TEXT_DEPTH = 64  # levels of YAML, or of symbols defined by other symbols
SYMBOL_CHARS = 1 << 16  # a mangled name
SIGNATURE_CHARS = 1 << 20  # a demangled one


def enforce(claimed: int, limit: int, what: str) -> None:
    """Refuse a count or size that is past its limit."""
    if claimed > limit:
        raise FormatError(f"{what}: {claimed:,} is past the limit of {limit:,}")
