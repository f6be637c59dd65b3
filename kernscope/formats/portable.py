"""LLVM bitcode and SPIR-V: GPU code that has no registers yet."""

from collections.abc import Sequence

from kernscope.binary.span import Span
from kernscope.formats.records import CodeObject
from kernscope.hardware.targets import SPIRV, Target

_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_SPIRV = b"\x03\x02\x23\x07"
WHY_NO_KERNELS = {
    "bitcode": "LLVM bitcode has no registers yet: they are allocated at the final link. "
    "Load the linked library or executable instead, or build without -fgpu-rdc",
    "spirv": "SPIR-V has no registers yet: the runtime compiles it as it loads. "
    "Load a build for a processor instead, such as --offload-arch=gfx942",
}


def recognise(head: bytes) -> bool:
    return head.startswith((*_BITCODE, _SPIRV))


def read(span: Span, head: bytes, wanted: Sequence[Target]) -> list[CodeObject]:
    kind, target = ("spirv", Target(SPIRV)) if head.startswith(_SPIRV) else ("bitcode", None)
    return [CodeObject(kind, None, None, target, problems=[WHY_NO_KERNELS[kind]])]
