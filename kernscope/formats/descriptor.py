"""The kernel descriptor, field by field, as "Kernel Descriptor" in LLVM's AMDGPUUsage lays it out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kernscope.formats.records import UNRECORDED_ARGS, CodeObject, Kernel
from kernscope.hardware.processors import PROCESSORS, Processor

SIZE = 64
RSRC3, RSRC1, RSRC2, PROPERTIES, PRELOAD = 44, 48, 52, 56, 58
WORDS = {RSRC1: "RSRC1", RSRC2: "RSRC2", RSRC3: "RSRC3", PROPERTIES: "properties", PRELOAD: "preload"}


def _generations(first: float = 0, last: float = 99) -> Callable[[Processor], bool]:
    return lambda processor: first <= processor.generation <= last


def _shares_agprs(processor: Processor) -> bool:
    return processor.agprs == "shared"


def _preloads(processor: Processor) -> bool:
    return processor.has_preload


def _asks_for_scratch(processor: Processor) -> bool:
    return not processor.architected_scratch


class Field(NamedTuple):
    """`width` bits from bit `shift` of the little-endian word at byte `offset`."""

    name: str  # the specification's, in lower case
    offset: int
    shift: int
    width: int
    directive: str  # without ".amdhsa_"; empty if no directive sets the field as it stands
    meaning: str
    applies: Callable[[Processor], bool] | None = None  # None: to every processor
    signed: bool = False

    def of(self, data: bytes) -> int:
        """Read the field from one record."""
        stop = self.offset + (self.shift + self.width + 7) // 8
        word = int.from_bytes(data[self.offset : stop], "little", signed=self.signed)
        return word if self.signed else word >> self.shift & (1 << self.width) - 1

    def of_each(self, records: np.ndarray) -> np.ndarray:
        """Read the field from each row of an array of bytes."""
        size = next(size for size in (1, 2, 4, 8) if 8 * size >= self.shift + self.width)
        words: Any = records[:, self.offset : self.offset + size].view(f"<{'i' if self.signed else 'u'}{size}")[:, 0]
        return (words if self.width == 8 * size else words >> self.shift & (1 << self.width) - 1).astype(np.int64)

    def store(self, data: bytearray, value: int) -> None:
        """Write the field into one record."""
        size, mask = (self.shift + self.width + 7) // 8, (1 << self.width) - 1 << self.shift
        word = int.from_bytes(data[self.offset : self.offset + size], "little") & ~mask | value << self.shift & mask
        data[self.offset : self.offset + size] = word.to_bytes(size, "little")


_ROUNDING = "0 to nearest even, 1 up, 2 down, 3 to zero"
_DENORMALS = "0 flush all, 1 flush results, 2 flush inputs, 3 keep"
_BY_CP = "0 in a file: the command processor sets it"

# fmt: off
# RSRC1, RSRC2 and the first properties are the same in amd_kernel_code_t.
SHARED_FIELDS = (
    Field("granulated_workitem_vgpr_count", RSRC1, 0, 6, "", "Blocks of VGPRs allocated, less one"),
    Field("granulated_wavefront_sgpr_count", RSRC1, 6, 4, "", "Blocks of 8 SGPRs allocated, less one", _generations(last=9)),
    Field("priority", RSRC1, 10, 2, "", f"Priority that waves start with; {_BY_CP}"),
    Field("float_round_mode_32", RSRC1, 12, 2, "float_round_mode_32", f"32-bit rounding: {_ROUNDING}"),
    Field("float_round_mode_16_64", RSRC1, 14, 2, "float_round_mode_16_64", f"16- and 64-bit rounding: {_ROUNDING}"),
    Field("float_denorm_mode_32", RSRC1, 16, 2, "float_denorm_mode_32", f"32-bit denormals: {_DENORMALS}"),
    Field("float_denorm_mode_16_64", RSRC1, 18, 2, "float_denorm_mode_16_64", f"16- and 64-bit denormals: {_DENORMALS}"),
    Field("priv", RSRC1, 20, 1, "", f"Start in the trap handler's privileged mode; {_BY_CP}"),
    Field("enable_dx10_clamp", RSRC1, 21, 1, "dx10_clamp", "Clamping turns NaN into 0", _generations(last=11)),
    Field("enable_wg_rr_en", RSRC1, 21, 1, "round_robin_scheduling", "Waves of a workgroup take turns, not oldest first", _generations(12)),
    Field("debug_mode", RSRC1, 22, 1, "", f"Start in single-step mode; {_BY_CP}"),
    Field("enable_ieee_mode", RSRC1, 23, 1, "ieee_mode", "Signalling NaNs are quieted as IEEE 754 asks", _generations(last=11)),
    Field("disable_perf", RSRC1, 23, 1, "", "Reserved for turning performance counting off", _generations(12)),
    Field("bulky", RSRC1, 24, 1, "", f"Only one such workgroup per compute unit; {_BY_CP}"),
    Field("cdbg_user", RSRC1, 25, 1, "", f"A flag for debugging code; {_BY_CP}"),
    Field("fp16_ovfl", RSRC1, 26, 1, "fp16_overflow", "16-bit overflow gives the largest number, not infinity", _generations(9)),
    Field("flat_scratch_is_nv", RSRC1, 27, 1, "", "Flat access to scratch is non-volatile", _generations(12.5)),
    Field("wgp_mode", RSRC1, 29, 1, "workgroup_processor_mode", "A workgroup may spread over both CUs of a WGP", lambda p: p.has_wgp),
    Field("mem_ordered", RSRC1, 30, 1, "memory_ordered", "Loads and samples report completion in order", _generations(10)),
    Field("fwd_progress", RSRC1, 31, 1, "forward_progress", "Every wave is sure to make progress", _generations(10)),
    Field("enable_private_segment", RSRC2, 0, 1, "system_sgpr_private_segment_wavefront_offset", "Scratch is set up, with the wave's offset in an SGPR", _asks_for_scratch),
    Field("enable_private_segment", RSRC2, 0, 1, "enable_private_segment", "Scratch is set up", lambda p: p.architected_scratch),
    Field("user_sgpr_count", RSRC2, 1, 5, "user_sgpr_count", "SGPRs filled in before the kernel starts, preloaded arguments included", _generations(last=12)),
    Field("user_sgpr_count", RSRC2, 1, 6, "user_sgpr_count", "SGPRs filled in before the kernel starts, preloaded arguments included", _generations(12.5)),
    Field("enable_trap_handler", RSRC2, 6, 1, "", f"A trap handler is installed; {_BY_CP}", _generations(last=11)),
    Field("enable_dynamic_vgpr", RSRC2, 6, 1, "", "Waves allocate VGPRs as they run", _generations(12, 12)),
    *(Field(f"enable_sgpr_workgroup_id_{axis}", RSRC2, 7 + i, 1, f"system_sgpr_workgroup_id_{axis}", f"The kernel is given blockIdx.{axis}") for i, axis in enumerate("xyz")),
    Field("enable_sgpr_workgroup_info", RSRC2, 10, 1, "system_sgpr_workgroup_info", "An SGPR describes the wave's place in its workgroup"),
    Field("enable_vgpr_workitem_id", RSRC2, 11, 2, "system_vgpr_workitem_id", "threadIdx in VGPRs: 0 x, 1 x and y, 2 all three"),
    Field("enable_exception_address_watch", RSRC2, 13, 1, "", f"Trap on a watched address; {_BY_CP}"),
    Field("enable_exception_memory", RSRC2, 14, 1, "", f"Trap on a memory violation; {_BY_CP}"),
    Field("granulated_lds_size", RSRC2, 15, 9, "", "Blocks of LDS; 0 under HSA, where the launch supplies it"),
    Field("enable_exception_ieee_754_fp_invalid_operation", RSRC2, 24, 1, "exception_fp_ieee_invalid_op", "Trap on an invalid operation"),
    Field("enable_exception_fp_denormal_source", RSRC2, 25, 1, "exception_fp_denorm_src", "Trap on a denormal input"),
    Field("enable_exception_ieee_754_fp_division_by_zero", RSRC2, 26, 1, "exception_fp_ieee_div_zero", "Trap on floating-point division by zero"),
    Field("enable_exception_ieee_754_fp_overflow", RSRC2, 27, 1, "exception_fp_ieee_overflow", "Trap on overflow"),
    Field("enable_exception_ieee_754_fp_underflow", RSRC2, 28, 1, "exception_fp_ieee_underflow", "Trap on underflow"),
    Field("enable_exception_ieee_754_fp_inexact", RSRC2, 29, 1, "exception_fp_ieee_inexact", "Trap on an inexact result"),
    Field("enable_exception_int_divide_by_zero", RSRC2, 30, 1, "exception_int_div_zero", "Trap on integer division by zero"),
    Field("enable_sgpr_private_segment_buffer", PROPERTIES, 0, 1, "user_sgpr_private_segment_buffer", "4 user SGPRs describe the scratch buffer", _asks_for_scratch),
    Field("enable_sgpr_dispatch_ptr", PROPERTIES, 1, 1, "user_sgpr_dispatch_ptr", "2 user SGPRs point to the dispatch packet"),
    Field("enable_sgpr_queue_ptr", PROPERTIES, 2, 1, "user_sgpr_queue_ptr", "2 user SGPRs point to the queue"),
    Field("enable_sgpr_kernarg_segment_ptr", PROPERTIES, 3, 1, "user_sgpr_kernarg_segment_ptr", "2 user SGPRs point to the arguments"),
    Field("enable_sgpr_dispatch_id", PROPERTIES, 4, 1, "user_sgpr_dispatch_id", "2 user SGPRs hold the dispatch's number"),
    Field("enable_sgpr_flat_scratch_init", PROPERTIES, 5, 1, "user_sgpr_flat_scratch_init", "2 user SGPRs set up flat access to scratch", _asks_for_scratch),
    Field("enable_sgpr_private_segment_size", PROPERTIES, 6, 1, "user_sgpr_private_segment_size", "1 user SGPR holds the size of scratch"),
    Field("enable_wavefront_size32", PROPERTIES, 10, 1, "wavefront_size32", "Waves have 32 lanes, not 64", _generations(10)),
)

FIELDS = (
    Field("group_segment_fixed_size", 0, 0, 32, "group_segment_fixed_size", "Bytes of static LDS per workgroup"),
    Field("private_segment_fixed_size", 4, 0, 32, "private_segment_fixed_size", "Bytes of scratch per work-item"),
    Field("kernarg_size", 8, 0, 32, "kernarg_size", "Bytes of arguments; 0 leaves it unstated"),
    Field("kernel_code_entry_byte_offset", 16, 0, 64, "", "From here to the code; 0 until the object is linked", signed=True),
    *SHARED_FIELDS,
    Field("uses_dynamic_stack", PROPERTIES, 11, 1, "uses_dynamic_stack", "The stack's size is not known at compile time (V5 and later)"),
    Field("kernarg_preload_spec_length", PRELOAD, 0, 7, "user_sgpr_kernarg_preload_length", "Dwords of arguments loaded into SGPRs before the kernel starts", _preloads),
    Field("kernarg_preload_spec_offset", PRELOAD, 7, 9, "user_sgpr_kernarg_preload_offset", "The first of those dwords", _preloads),
    Field("accum_offset", RSRC3, 0, 6, "", "Blocks of 4 VGPRs before the first AGPR, less one", _shares_agprs),
    Field("tg_split", RSRC3, 16, 1, "tg_split", "A workgroup's waves may run on different CUs", _shares_agprs),
    Field("shared_vgpr_count", RSRC3, 0, 4, "shared_vgpr_count", "Blocks of 8 VGPRs that a wave64's halves share", _generations(10, 11)),
    Field("inst_pref_size", RSRC3, 4, 6, "inst_pref_size", "128-byte lines of code fetched ahead", _generations(11, 11)),
    Field("inst_pref_size", RSRC3, 4, 8, "inst_pref_size", "128-byte lines of code fetched ahead", _generations(12)),
    Field("trap_on_start", RSRC3, 10, 1, "", f"Trap as a wave starts; {_BY_CP}", _generations(11, 11)),
    Field("trap_on_end", RSRC3, 11, 1, "", f"Trap as a wave ends; {_BY_CP}", _generations(11, 11)),
    Field("glg_en", RSRC3, 13, 1, "", "Group launch guarantee", _generations(12)),
    Field("named_bar_cnt", RSRC3, 14, 3, "named_barrier_count", "Blocks of 4 named barriers", _generations(12.5)),
    Field("enable_dynamic_vgpr", RSRC3, 17, 1, "", "Waves allocate VGPRs as they run", _generations(12.5)),
    Field("tcp_split", RSRC3, 18, 3, "", "How on-chip memory is split between LDS and the vector cache", _generations(12.5)),
    Field("enable_didt_throttle", RSRC3, 21, 1, "", "Throttle the vector ALU against current spikes", _generations(12.5)),
    Field("image_op", RSRC3, 31, 1, "", "The kernel uses image instructions", _generations(11)),
)
# fmt: on

FIELD = {field.name: field for field in FIELDS}


def fields_for(fields: tuple[Field, ...], processor: Processor | None) -> list[Field]:
    """Return the fields that a processor has; for an unknown one, those that all have."""
    return [field for field in fields if field.applies is None or (processor and field.applies(processor))]


def fill_unstated(kernel: Kernel, code: CodeObject) -> None:
    """For a kernel without metadata, take the figures that its descriptor states exactly."""
    kernel.args = UNRECORDED_ARGS
    if data := kernel.descriptor:
        kernel.static_lds_bytes = FIELD["group_segment_fixed_size"].of(data)
        kernel.scratch_bytes = FIELD["private_segment_fixed_size"].of(data)
        kernel.kernarg_bytes = FIELD["kernarg_size"].of(data) or kernel.kernarg_bytes
        if (code.version or 0) >= 5:
            kernel.dynamic_stack = FIELD["uses_dynamic_stack"].of(data)


def processor_of(code: CodeObject) -> Processor | None:
    """Return the figures of a code object's processor, if it names one that is known."""
    return PROCESSORS.get(code.target.arch) if code.target else None
