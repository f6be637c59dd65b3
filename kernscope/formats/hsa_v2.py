"""HSA code objects V1 and V2: an `amd_kernel_code_t` before each kernel and, from LLVM, a YAML note."""

import re
import struct
from typing import Annotated, Any

import msgspec

from kernscope.binary import elf
from kernscope.errors import FormatError
from kernscope.formats import hsa, kernel_code, yaml_text
from kernscope.formats.records import UNSTATED, Arg, CodeObject, Count, KernargBytes, Kernel
from kernscope.hardware import targets
from kernscope.hardware.occupancy import round_up
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import Target

_NT_VERSION, _NT_HSAIL, _NT_ISA, _NT_METADATA = 1, 2, 3, 10
_ISA = struct.Struct("<4xIII")
# "AMDGPU Supported Code Object V2 Fixed Target Configurations": steppings that stand for another processor.
_RENAMED = {"gfx800": "gfx802", "gfx804": "gfx803"}
_WITH_XNACK = {"gfx801": "gfx801", "gfx810": "gfx810"} | {f"gfx90{n + 1:x}": f"gfx90{n:x}" for n in (0, 2, 4, 6, 12)}


class _Arg(msgspec.Struct, rename="pascal"):
    size: KernargBytes
    align: Annotated[int, msgspec.Meta(ge=1, le=1 << 16)]
    value_kind: str
    name: str | None = None
    type_name: str | None = None
    addr_space_qual: str | None = None
    acc_qual: str | None = None
    actual_acc_qual: str | None = None
    pointee_align: Count | None = None
    is_const: bool | None = None
    is_restrict: bool | None = None
    is_volatile: bool | None = None


class _Properties(msgspec.Struct):
    """LLVM leaves out a key whose value is 0."""

    kernarg_bytes: KernargBytes = msgspec.field(name="KernargSegmentSize")
    kernarg_align: Count = msgspec.field(name="KernargSegmentAlign")
    static_lds_bytes: Count = msgspec.field(name="GroupSegmentFixedSize")
    scratch_bytes: Count = msgspec.field(name="PrivateSegmentFixedSize")
    wave_size: Count = msgspec.field(name="WavefrontSize")
    sgprs: Count = msgspec.field(name="NumSGPRs", default=0)
    vgprs: Count = msgspec.field(name="NumVGPRs", default=0)
    sgpr_spills: Count = msgspec.field(name="NumSpilledSGPRs", default=0)
    vgpr_spills: Count = msgspec.field(name="NumSpilledVGPRs", default=0)
    max_workgroup_size: Count = msgspec.field(name="MaxFlatWorkGroupSize", default=UNSTATED)
    dynamic_stack: bool = msgspec.field(name="IsDynamicCallStack", default=False)


class _Attributes(msgspec.Struct):
    required_size: tuple[Count, Count, Count] | None = msgspec.field(name="ReqdWorkGroupSize", default=None)


class _Kernel(msgspec.Struct, rename="pascal"):
    name: str
    args: list[_Arg] = []
    attrs: _Attributes = msgspec.field(default_factory=_Attributes)
    code_props: _Properties | None = None


class _Metadata(msgspec.Struct, rename="pascal"):
    kernels: list[_Kernel] = []


def recognise(image: elf.Elf) -> bool:
    return image.os_abi == hsa.OS_ABI


def read(image: elf.Elf, code: CodeObject) -> None:
    code.abi = "hsa"
    notes: list[tuple[int, bytes]] = []
    try:
        notes.extend((kind, bytes(data)) for owner, kind, data in image.notes() if owner == b"AMD")
    except FormatError as error:  # the headers alone still give rows
        code.problems.append(str(error))
    first = dict(reversed(notes))
    if first.get(_NT_VERSION, b"").startswith(b"\1\0\0\0"):
        code.version = 1
    # The HSAIL finalizer puts other flags where the processor's number now is.
    if len(first.get(_NT_ISA, b"")) >= _ISA.size and (_NT_HSAIL in first or image.flags & 0xFF < 0x20):
        code.target = target_of(*_ISA.unpack_from(first[_NT_ISA]))
    for kind, data in notes:
        if kind == _NT_METADATA:
            code.kernels += decode_metadata(yaml_text.parse(data.rstrip(b"\0").decode(errors="replace")))
    add_headers(code, kernel_code.read_headers(image, image.symbols()))


def target_of(major: int, minor: int, stepping: int) -> Target:
    """Return the target that an ISA version stands for."""
    name = f"gfx{major}{minor}{stepping:x}"
    arch = _WITH_XNACK.get(name) or _RENAMED.get(name, name)
    offered = PROCESSORS[arch].features if arch in PROCESSORS else ()
    pinned = {"sramecc": "sramecc-", "xnack": "xnack+" if name in _WITH_XNACK else "xnack-"}
    return Target(arch if arch in targets.MACHINES.values() else name, tuple(pinned[feature] for feature in offered))


def decode_metadata(document: Any) -> list[Kernel]:
    """Return the kernels of one YAML document."""
    return [
        Kernel(
            kernel.name,
            args=msgspec.Raw(msgspec.msgpack.encode(_lay_out(kernel.args))),
            required_size=kernel.attrs.required_size,
            **(msgspec.structs.asdict(kernel.code_props) if kernel.code_props else {}),
        )
        for kernel in msgspec.convert(document, _Metadata, strict=False).kernels
    ]


def _lay_out(args: list[_Arg]) -> list[Arg]:
    """V2 has no offsets: each argument follows the last, at its own alignment."""
    laid, end = [], 0
    for arg in args:
        offset = round_up(end, arg.align)
        end = offset + arg.size
        kind = _as_in_v3(arg.value_kind.replace("MultiGrid", "Multigrid")) or ""
        space, access, actual = map(_as_in_v3, (arg.addr_space_qual, arg.acc_qual, arg.actual_acc_qual))
        flags = (arg.pointee_align, arg.is_const, arg.is_restrict, arg.is_volatile)
        laid.append(Arg(offset, arg.size, kind, arg.name, arg.type_name, space, access, actual, *flags))
    return laid


def _as_in_v3(word: str | None) -> str | None:
    return None if word in (None, "Default") else re.sub(r"(?<=.)(?=[A-Z])", "_", word or "").lower()


def add_headers(code: CodeObject, headers: list[Kernel]) -> None:
    """Give each kernel its header, and add the kernels that have nothing else."""
    by_symbol = {header.symbol: header for header in headers}
    for kernel in code.kernels:
        header = by_symbol.pop(kernel.symbol, None)
        if header is None:
            code.problems.append(f"there is no amd_kernel_code_t for {kernel.symbol}")
            continue
        kernel.descriptor = header.descriptor
        for name, what in (("static_lds_bytes", "LDS"), ("scratch_bytes", "scratch")):
            if (stated := getattr(kernel, name)) not in (UNSTATED, told := getattr(header, name)):
                code.problems.append(
                    f"{kernel.symbol}: the metadata says {stated:,} bytes of {what}, but the header allocates {told:,}"
                )
        kernel.fill_from(header)
    code.kernels += by_symbol.values()
