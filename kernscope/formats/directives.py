"""Between a kernel descriptor and its `.amdhsa_kernel` block, by the rules of LLVM's assembler."""

import re
from collections.abc import Mapping

from kernscope.errors import FormatError
from kernscope.formats import descriptor
from kernscope.formats.descriptor import FIELD
from kernscope.hardware.occupancy import SGPR_STEP
from kernscope.hardware.processors import Processor
from kernscope.hardware.targets import Target

# What the assembler takes for a directive that is left out, where that is not 0.
_DEFAULTS = {
    "system_sgpr_workgroup_id_x": 1,
    "float_denorm_mode_16_64": 3,
    "dx10_clamp": 1,
    "ieee_mode": 1,
    "workgroup_processor_mode": 1,
    "memory_ordered": 1,
    "forward_progress": 1,
    "wavefront_size32": 1,
    "reserve_vcc": 1,
    "reserve_flat_scratch": 1,
}
_USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
    "kernarg_preload_length": 1,
}
# The directives that state one of a kernel's figures as it stands.
FIGURES = {"static_lds_bytes": "group_segment_fixed_size", "scratch_bytes": "private_segment_fixed_size"}
_SGPR_INIT_BUG = ("gfx802", "gfx805")  # these always get 96
_ADDRESSABLE_SGPRS = 102  # on gfx8 and gfx9


def extra_sgprs(processor: Processor, vcc: bool, flat_scratch: bool, xnack: bool) -> int:
    """Return the SGPRs that are allocated beyond the numbered ones. The larger kinds cover the smaller."""
    if processor.generation < 8:
        return 4 if flat_scratch else 2 * vcc
    return 6 if flat_scratch or processor.architected_scratch else 4 if xnack else 2 * vcc


def to_bytes(
    values: Mapping[str, int], processor: Processor, target: Target, wave_size: int, sgpr_blocks: int | None
) -> bytes:
    """Assemble a block's values, named without ".amdhsa_". `wave_size` is the metadata's, if it is known.

    `sgpr_blocks` is the compiler's own count, which is not always the one that the assembler would work out.
    """
    if not values.keys() >= {"next_free_vgpr", "next_free_sgpr"}:
        raise FormatError("it lacks .amdhsa_next_free_vgpr or .amdhsa_next_free_sgpr")
    given = _DEFAULTS | {"wavefront_size32": int(wave_size != 64)} | dict(values)
    given.setdefault("user_sgpr_count", sum(given.get(f"user_sgpr_{name}", 0) * n for name, n in _USER_SGPRS.items()))
    data = bytearray(descriptor.SIZE)
    for field in descriptor.fields_for(descriptor.FIELDS, processor):
        if field.directive:
            field.store(data, given.get(field.directive, 0))

    def store_blocks(name: str, registers: int, step: int) -> None:
        FIELD[name].store(data, -(-max(registers, 1) // step) - 1)

    size = 32 if given["wavefront_size32"] else 64
    unit = processor.unit(size if size in processor.wave_sizes else None)
    store_blocks("granulated_workitem_vgpr_count", given["next_free_vgpr"], unit.vgpr_step)
    if sgpr_blocks is not None:
        FIELD["granulated_wavefront_sgpr_count"].store(data, sgpr_blocks)
    elif processor.sgpr_file:
        xnack = given.get("reserve_xnack_mask", "xnack" in processor.features and "xnack-" not in target.features)
        extra = extra_sgprs(processor, bool(given["reserve_vcc"]), bool(given["reserve_flat_scratch"]), bool(xnack))
        sgprs = 96 if processor.name in _SGPR_INIT_BUG else given["next_free_sgpr"] + extra
        store_blocks("granulated_wavefront_sgpr_count", sgprs, SGPR_STEP)
    if processor.agprs == "shared":
        store_blocks("accum_offset", given.get("accum_offset", 4), 4)
    return bytes(data)


def to_text(symbol: str, data: bytes, processor: Processor, vgprs: int | None, sgprs: int | None) -> str:
    """Write the block that assembles to these bytes, whatever the setting of xnack.

    A descriptor keeps only blocks of registers. The counts that were used stand in where they fall in that block.
    """
    fields = descriptor.fields_for(descriptor.FIELDS, processor)
    values = {field.directive: field.of(data) for field in fields if field.directive}
    wave_size = 32 if values.get("wavefront_size32") else 64
    step = processor.unit(wave_size if wave_size in processor.wave_sizes else None).vgpr_step

    def within(name: str, step: int, used: int | None) -> int:
        allocated = (FIELD[name].of(data) + 1) * step
        return used if used is not None and allocated - step < used <= allocated else allocated

    values["next_free_vgpr"] = within("granulated_workitem_vgpr_count", step, vgprs)
    if processor.sgpr_file:
        # Reserving flat scratch covers xnack's mask, so the count does not depend on that setting.
        extra = extra_sgprs(processor, vcc=True, flat_scratch=True, xnack=True)
        total = within("granulated_wavefront_sgpr_count", SGPR_STEP, sgprs)
        most = _ADDRESSABLE_SGPRS if processor.generation >= 8 else 104 - extra
        values["next_free_sgpr"] = min(max(total - extra, 0), most)
    else:
        values["next_free_sgpr"] = max((sgprs or 0) - 2, 0)  # less VCC; the descriptor has no field for it
    if processor.agprs == "shared":
        values["accum_offset"] = (FIELD["accum_offset"].of(data) + 1) * 4
    if wave_size == 32:
        values.pop("shared_vgpr_count", None)  # refused in wave32, even as 0
    name = symbol if re.fullmatch(r"[A-Za-z_.$][\w.$]*", symbol, re.ASCII) else _quoted(symbol)
    lines = [f"  .amdhsa_{directive} {value}" for directive, value in values.items()]
    return "\n".join([f".amdhsa_kernel {name}", *lines, ".end_amdhsa_kernel", ""])


def _quoted(symbol: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x7f-\x9f]', "_", symbol) + '"'
