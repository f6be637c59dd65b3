"""`amd_kernel_code_t`: the 256-byte header before the code of a V2 or Mesa kernel. Names are the assembler's."""

from collections.abc import Mapping

from kernscope.binary import elf
from kernscope.formats.descriptor import PROPERTIES, RSRC1, RSRC2, SHARED_FIELDS, Field
from kernscope.formats.records import UNRECORDED_ARGS, UNSTATED, Kernel

SIZE = 256
STT_AMDGPU_HSA_KERNEL = 10

# fmt: off
FIELDS = (
    Field("amd_code_version_major", 0, 0, 32, "", "Version of this header"),
    Field("amd_code_version_minor", 4, 0, 32, "", "Version of this header"),
    Field("amd_machine_kind", 8, 0, 16, "", "1 for an AMD GPU"),
    *(Field(f"amd_machine_version_{part}", 10 + 2 * i, 0, 16, "", f"The processor's {part} number") for i, part in enumerate(("major", "minor", "stepping"))),
    Field("kernel_code_entry_byte_offset", 16, 0, 64, "", "From here to the code", signed=True),
    Field("kernel_code_prefetch_byte_offset", 24, 0, 64, "", "From here to the code worth fetching ahead", signed=True),
    Field("kernel_code_prefetch_byte_size", 32, 0, 64, "", "Bytes of code worth fetching ahead"),
    Field("max_scratch_backing_memory_byte_size", 40, 0, 64, "", "Bytes of scratch for a full GPU; LLVM leaves it 0"),
    *SHARED_FIELDS,
    *(Field(f"enable_sgpr_grid_workgroup_count_{axis}", PROPERTIES, 7 + i, 1, "", f"1 user SGPR holds gridDim.{axis}") for i, axis in enumerate("xyz")),
    Field("enable_ordered_append_gds", PROPERTIES, 16, 1, "", "Waves are numbered for ordered appends to GDS"),
    Field("private_element_size", PROPERTIES, 17, 2, "", "Scratch is interleaved in units of 2, 4, 8 or 16 bytes (0 to 3)"),
    Field("is_ptr64", PROPERTIES, 19, 1, "", "Global pointers have 64 bits"),
    Field("is_dynamic_callstack", PROPERTIES, 20, 1, "", "The stack's size is not known at compile time"),
    Field("is_debug_enabled", PROPERTIES, 21, 1, "", "Built with registers reserved for a debugger"),
    Field("is_xnack_enabled", PROPERTIES, 22, 1, "", "Built to replay memory accesses after a page fault"),
    Field("workitem_private_segment_byte_size", 60, 0, 32, "", "Bytes of scratch per work-item"),
    Field("workgroup_group_segment_byte_size", 64, 0, 32, "", "Bytes of static LDS per workgroup"),
    Field("gds_segment_byte_size", 68, 0, 32, "", "Bytes of the global data share"),
    Field("kernarg_segment_byte_size", 72, 0, 64, "", "Bytes of arguments"),
    Field("workgroup_fbarrier_count", 80, 0, 32, "", "HSAIL's fine-grained barriers"),
    Field("wavefront_sgpr_count", 84, 0, 16, "", "SGPRs used, VCC and the like included"),
    Field("workitem_vgpr_count", 86, 0, 16, "", "VGPRs used"),
    Field("reserved_vgpr_first", 88, 0, 16, "", "The first VGPR reserved for a debugger"),
    Field("reserved_vgpr_count", 90, 0, 16, "", "VGPRs reserved for a debugger"),
    Field("reserved_sgpr_first", 92, 0, 16, "", "The first SGPR reserved for a debugger"),
    Field("reserved_sgpr_count", 94, 0, 16, "", "SGPRs reserved for a debugger"),
    Field("debug_wavefront_private_segment_offset_sgpr", 96, 0, 16, "", "For a debugger: the SGPR with the wave's scratch offset"),
    Field("debug_private_segment_buffer_sgpr", 98, 0, 16, "", "For a debugger: the first of 4 SGPRs that describe scratch"),
    Field("kernarg_segment_alignment", 100, 0, 8, "", "Alignment of the arguments, as a power of 2"),
    Field("group_segment_alignment", 101, 0, 8, "", "Alignment of LDS, as a power of 2"),
    Field("private_segment_alignment", 102, 0, 8, "", "Alignment of scratch, as a power of 2"),
    Field("wavefront_size", 103, 0, 8, "", "Lanes in a wave, as a power of 2"),
    Field("call_convention", 104, 0, 32, "", "HSAIL's calling convention; -1 for none", signed=True),
    Field("runtime_loader_kernel_symbol", 120, 0, 64, "", "0 in a file: the loader sets it"),
    Field("enabled_control_directives", 128, 0, 64, "", "A mask of HSAIL's control directives that follow; LLVM leaves it 0"),
)

# The assembler's names that differ from the descriptor's, or that cover several of its fields.
ASSEMBLER_FIELDS = (
    Field("float_mode", RSRC1, 12, 8, "", ""),
    Field("enable_wgp_mode", RSRC1, 29, 1, "", ""),
    Field("enable_mem_ordered", RSRC1, 30, 1, "", ""),
    Field("enable_fwd_progress", RSRC1, 31, 1, "", ""),
    Field("enable_sgpr_private_segment_wave_byte_offset", RSRC2, 0, 1, "", ""),
    Field("enable_exception_msb", RSRC2, 13, 2, "", ""),
    Field("enable_exception", RSRC2, 24, 7, "", ""),
    Field("compute_pgm_rsrc1_vgprs", RSRC1, 0, 6, "", ""),
    Field("compute_pgm_rsrc1_sgprs", RSRC1, 6, 4, "", ""),
    Field("compute_pgm_rsrc2_user_sgpr", RSRC2, 1, 5, "", ""),
)
# fmt: on

FIELD = {field.name: field for field in reversed(FIELDS)}
_DEFAULTS = {
    "amd_code_version_major": 1,
    "amd_code_version_minor": 2,
    "amd_machine_kind": 1,
    "kernel_code_entry_byte_offset": SIZE,
    "wavefront_size": 6,
    "call_convention": -1,
    **{f"{segment}_segment_alignment": 4 for segment in ("kernarg", "group", "private")},
}


def read_headers(image: elf.Elf, symbols: list[elf.Symbol]) -> list[Kernel]:
    """Return a kernel for each symbol that starts with a header, in address order."""
    kernels = []
    for symbol in sorted(symbols, key=lambda symbol: (symbol.section, symbol.value)):
        if symbol.type == STT_AMDGPU_HSA_KERNEL and symbol.section:
            header = image.span.read(image.file_offset(symbol.section, symbol.value), SIZE, "amd_kernel_code_t")
            kernels.append(from_header(symbol.name, header))
            kernels[-1].code_bytes = symbol.size & 0xFFFFFFFF or UNSTATED
    return kernels


def to_bytes(values: Mapping[str, int]) -> bytes:
    """Assemble the values of an `.amd_kernel_code_t` block."""
    header, given = bytearray(SIZE), _DEFAULTS | dict(values)
    for field in (*FIELD.values(), *ASSEMBLER_FIELDS):
        if field.name in given:
            field.store(header, given[field.name])
    return bytes(header)


def from_header(symbol: str, header: bytes) -> Kernel:
    """Return the figures that a header states."""

    def field(name: str) -> int:
        return FIELD[name].of(header)

    def power_of_two(name: str) -> int:
        return 1 << field(name) if 0 < field(name) < 32 else UNSTATED

    return Kernel(
        symbol,
        vgprs=field("workitem_vgpr_count"),
        sgprs=field("wavefront_sgpr_count"),
        scratch_bytes=field("workitem_private_segment_byte_size"),
        static_lds_bytes=field("workgroup_group_segment_byte_size"),
        kernarg_bytes=field("kernarg_segment_byte_size") & 0xFFFFFFFF,
        kernarg_align=power_of_two("kernarg_segment_alignment"),
        wave_size=power_of_two("wavefront_size"),
        dynamic_stack=field("is_dynamic_callstack"),
        args=UNRECORDED_ARGS,
        descriptor=header,
    )
