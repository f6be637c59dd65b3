"""The plain records that every reader fills. `Kernel` and `Arg` are also the schema of HSA's msgpack metadata."""

from typing import Annotated

import msgspec
from msgspec import Raw, Struct, field

from kernscope import limits
from kernscope.hardware.targets import Target

UNSTATED = -1  # becomes NA in the tables
NO_ARGS = Raw(b"\x90")  # an empty list: HSA metadata leaves `.args` out when there are none
UNRECORDED_ARGS = Raw(b"")

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]
KernargBytes = Annotated[int, msgspec.Meta(ge=0, le=limits.KERNARG_BYTES)]


class Arg(Struct, frozen=True, gc=False):
    offset: KernargBytes = field(name=".offset")
    size: KernargBytes = field(name=".size")
    kind: str = field(name=".value_kind")
    name: str | None = field(name=".name", default=None)
    type: str | None = field(name=".type_name", default=None)
    address_space: str | None = field(name=".address_space", default=None)
    access: str | None = field(name=".access", default=None)
    actual_access: str | None = field(name=".actual_access", default=None)
    pointee_align: Count | None = field(name=".pointee_align", default=None)
    is_const: bool | None = field(name=".is_const", default=None)
    is_restrict: bool | None = field(name=".is_restrict", default=None)
    is_volatile: bool | None = field(name=".is_volatile", default=None)

    @property
    def hidden(self) -> bool:
        return self.kind.startswith("hidden_")


class Extra(Struct, gc=False):
    """Figures that HSA metadata never has. They stand apart so that the common case does not pay for them."""

    stage: str | None = None
    arch_vgprs: int | None = None
    allocated_vgprs: int | None = None
    vgpr_blocks: int | None = None
    allocated_sgprs: int | None = None
    allocated_lds_bytes: int | None = None
    allocated_scratch_bytes: int | None = None
    dynamic_lds_bytes: int | None = None
    uses_dynamic_lds: bool | None = None
    launch_size: int | None = None
    reported_occupancy: int | None = None
    memory_bound: bool | None = None
    pixel_input_enable: int | None = None
    pixel_input_address: int | None = None
    gprs: int | None = None
    stack_entries: int | None = None
    kills_pixels: bool | None = None


class Kernel(Struct, gc=False):
    """One kernel or shader. `args` stays undecoded msgpack, as most kernels repeat another's layout."""

    symbol: str = field(name=".symbol")
    vgprs: Count = field(name=".vgpr_count", default=UNSTATED)
    agprs: Count = field(name=".agpr_count", default=UNSTATED)
    sgprs: Count = field(name=".sgpr_count", default=UNSTATED)
    vgpr_spills: Count = field(name=".vgpr_spill_count", default=UNSTATED)
    sgpr_spills: Count = field(name=".sgpr_spill_count", default=UNSTATED)
    scratch_bytes: Count = field(name=".private_segment_fixed_size", default=UNSTATED)
    static_lds_bytes: Count = field(name=".group_segment_fixed_size", default=UNSTATED)
    kernarg_bytes: KernargBytes = field(name=".kernarg_segment_size", default=UNSTATED)
    kernarg_align: Count = field(name=".kernarg_segment_align", default=UNSTATED)
    wave_size: Count = field(name=".wavefront_size", default=UNSTATED)
    max_workgroup_size: Count = field(name=".max_flat_workgroup_size", default=UNSTATED)
    required_size: tuple[Count, Count, Count] | None = field(name=".reqd_workgroup_size", default=None)
    dynamic_stack: bool | Count = field(name=".uses_dynamic_stack", default=UNSTATED)
    wgp_mode: bool | Count = field(name=".workgroup_processor_mode", default=UNSTATED)
    args: Raw = field(name=".args", default=NO_ARGS)
    code_bytes: Count = UNSTATED
    descriptor: bytes = b""  # 64 bytes, or the 256 of amd_kernel_code_t
    extra: Extra | None = None

    def more(self) -> Extra:
        """Return the extra figures, to be filled in."""
        self.extra = self.extra or Extra()
        return self.extra

    def fill_from(self, other: "Kernel") -> None:
        """Take from another record of this kernel the figures that this one leaves unstated."""
        for name in FIGURES:
            if getattr(self, name) == UNSTATED:
                setattr(self, name, getattr(other, name))


FIGURES = tuple(spec.name for spec in msgspec.structs.fields(Kernel) if spec.default == UNSTATED)


class Function(Struct):
    """A function that is not a kernel."""

    symbol: str
    vgprs: int | None = None
    agprs: int | None = None
    sgprs: int | None = None
    scratch_bytes: int | None = None
    lds_bytes: int | None = None
    code_bytes: int | None = None
    recursive: bool | None = None
    memory_bound: bool | None = None


class LdsSymbol(Struct):
    """LDS that the linker has yet to place, and that no kernel's total includes."""

    symbol: str
    size: int
    align: int


class CodeObject(Struct, gc=False):
    """What one reader found in one code object or text."""

    format: str  # "linked", "relocatable", "assembly", "remarks", "readelf", "bitcode" or "spirv"
    abi: str | None  # "hsa", "pal", "mesa" or "r600"
    version: int | None
    target: Target | None
    kernels: list[Kernel] = []
    functions: list[Function] = []
    lds_symbols: list[LdsSymbol] = []
    listing: str = ""  # the section .AMDGPU.disasm
    generic_version: int | None = None
    problems: list[str] = []


_ARGS = msgspec.msgpack.Decoder(tuple[Arg, ...], strict=False)


def decode_args(raw: Raw) -> tuple[Arg, ...] | None:
    """Return a kernel's arguments, or None where the format has no record of them."""
    return _ARGS.decode(raw) if len(raw) else None
