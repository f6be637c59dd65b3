"""The table of processors. docs/occupancy.md gives the sources of its figures."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from kernscope.errors import UsageError

KIB = 1024
MAX_WORKGROUP_SIZE = 1024
NAMEABLE_VGPRS = 256  # of each kind, where VGPRs and AGPRs share a file


class Registers(NamedTuple):
    """A SIMD's VGPRs for one wave size: how many, the unit of allocation, and the unit of the descriptor's field."""

    file: int
    granule: int
    step: int


class Unit(NamedTuple):
    """What a workgroup must fit in: a CU, or in WGP mode a pair. Each field is a number, or an array of them."""

    wave_size: Any
    simds: Any
    slots: Any  # waves per SIMD
    barriers: Any  # workgroups of more than one wave
    vgpr_file: Any
    vgpr_granule: Any
    vgpr_step: Any
    max_vgprs: Any
    sgpr_file: Any  # 0 where SGPRs never limit
    sgpr_granule: Any
    sgpr_trap: Any  # SGPRs that the trap handler adds to each wave
    lds_pool: Any
    lds_granule: Any
    max_lds: Any
    compiler_lds_pool: Any


@dataclass(frozen=True)
class Processor:
    """One GPU processor, or one generic target."""

    name: str = ""
    family: str = ""
    generation: float = 0  # 9 for gfx90a, 10.3 for gfx1030, 12.5 for gfx1250
    slots: int = 10
    wave64: Registers | None = Registers(256, 4, 4)  # noqa: RUF009
    wave32: Registers | None = None
    max_vgprs: int = 256
    agprs: Literal["separate", "shared"] | None = None
    sgpr_file: int = 800
    sgpr_granule: int = 16
    sgpr_trap: int = 16
    max_sgprs: int = 108  # with VCC and the like
    lds_pool: int = 64 * KIB
    max_lds: int = 64 * KIB
    lds_granule: int = 512
    compiler_lds_pool: int | None = None  # where LLVM 22 assumes another pool
    barriers: int = 16
    has_wgp: bool = False
    has_preload: bool = False  # of kernel arguments into SGPRs
    architected_scratch: bool = False  # the hardware sets up flat scratch, so no SGPRs are asked for
    features: tuple[str, ...] = ()  # those of sramecc and xnack that a target ID may set
    generic: str | None = None  # the generic target whose code it also runs

    @property
    def wave_sizes(self) -> tuple[int, ...]:
        """The wave sizes that it runs, the compiler's default first."""
        return tuple(size for size, registers in ((32, self.wave32), (64, self.wave64)) if registers)

    @property
    def simds_per_cu(self) -> int:
        return 2 if self.has_wgp else 4

    def unit(self, wave_size: int | None = None, wgp_mode: bool = True) -> Unit:
        """Return the resources that a workgroup draws on. `wgp_mode` matters only where there is a choice."""
        wave_size = wave_size or self.wave_sizes[0]
        registers = {32: self.wave32, 64: self.wave64}.get(wave_size)
        if registers is None:
            raise UsageError(
                f"{self.name} has no wave size {wave_size}, only {' and '.join(map(str, self.wave_sizes))}."
            )
        part = 2 if self.has_wgp and not wgp_mode else 1
        return Unit(
            wave_size,
            4 // part,
            self.slots,
            self.barriers // part,
            *registers,
            self.max_vgprs,
            self.sgpr_file,
            self.sgpr_granule,
            self.sgpr_trap,
            self.lds_pool // part,
            self.lds_granule,
            self.max_lds,
            (self.compiler_lds_pool or self.lds_pool) // part,
        )


_GCN2 = Processor(family="GCN 2", generation=7, sgpr_file=512, sgpr_granule=8, sgpr_trap=0)
_GCN1 = replace(
    _GCN2, family="GCN 1", generation=6, max_sgprs=104, max_lds=32 * KIB, lds_granule=256, compiler_lds_pool=32 * KIB
)
_GCN3 = Processor(family="GCN 3/4", generation=8)
_GCN5 = Processor(family="GCN 5", generation=9, features=("xnack",))
_CDNA1 = replace(_GCN5, family="CDNA 1", agprs="separate", features=("sramecc", "xnack"))
_CDNA2 = replace(
    _CDNA1, family="CDNA 2", slots=8, wave64=Registers(512, 8, 8), max_vgprs=512, agprs="shared", has_preload=True
)
_CDNA3 = replace(_CDNA2, family="CDNA 3", architected_scratch=True)
_CDNA4 = replace(_CDNA3, family="CDNA 4", lds_pool=160 * KIB, max_lds=160 * KIB, lds_granule=1280)
_RDNA1 = Processor(
    family="RDNA 1",
    generation=10.1,
    slots=20,
    wave64=Registers(512, 4, 4),
    wave32=Registers(1024, 8, 8),
    sgpr_file=0,
    lds_pool=128 * KIB,
    barriers=32,
    has_wgp=True,
    features=("xnack",),
)
_RDNA2 = replace(
    _RDNA1,
    family="RDNA 2",
    generation=10.3,
    slots=16,
    wave64=Registers(512, 8, 4),
    wave32=Registers(1024, 16, 8),
    lds_granule=1024,
    features=(),
)
_RDNA3 = replace(_RDNA2, family="RDNA 3", generation=11, architected_scratch=True)
_RDNA3_LARGE = replace(_RDNA3, wave64=Registers(768, 12, 4), wave32=Registers(1536, 24, 8))
_RDNA4 = replace(_RDNA3_LARGE, family="RDNA 4", generation=12)
_GFX125 = Processor(
    family="GFX 12.5",
    generation=12.5,
    slots=16,
    wave64=None,
    wave32=Registers(1024, 16, 16),
    max_vgprs=1024,
    sgpr_file=0,
    lds_pool=320 * KIB,
    max_lds=320 * KIB,
    lds_granule=2048,
    has_preload=True,
    architected_scratch=True,
)

# Names without "gfx", their figures, and the generic target that covers them.
_ROWS: tuple[tuple[str, Processor, str | None], ...] = (
    ("600 601 602", _GCN1, None),
    ("700 701 702 703 704 705", _GCN2, None),
    ("802 803 805", _GCN3, None),
    ("801 810", replace(_GCN3, features=("xnack",)), None),
    ("900 902 904 909 90c 9-generic", _GCN5, "gfx9-generic"),
    ("906", replace(_GCN5, features=("sramecc", "xnack")), "gfx9-generic"),
    ("908", _CDNA1, None),
    ("90a", _CDNA2, None),
    ("940 941", _CDNA3, None),
    ("942 9-4-generic", _CDNA3, "gfx9-4-generic"),
    ("950", _CDNA4, "gfx9-4-generic"),
    ("1010 1011 1012 1013 10-1-generic", _RDNA1, "gfx10-1-generic"),
    ("1030 1031 1032 1033 1034 1035 1036 10-3-generic", _RDNA2, "gfx10-3-generic"),
    ("1100 1101", _RDNA3_LARGE, "gfx11-generic"),
    ("1102 1103 11-generic", _RDNA3, "gfx11-generic"),
    ("1150 1152 1153", replace(_RDNA3, family="RDNA 3.5"), "gfx11-generic"),
    ("1151", replace(_RDNA3_LARGE, family="RDNA 3.5"), "gfx11-generic"),
    ("1200 1201 12-generic", _RDNA4, "gfx12-generic"),
    ("1250 1251", _GFX125, "gfx12-5-generic"),
)

PROCESSORS: dict[str, Processor] = {
    f"gfx{name}": replace(figures, name=f"gfx{name}", generic=None if name.endswith("generic") else generic)
    for names, figures, generic in _ROWS
    for name in names.split()
}
