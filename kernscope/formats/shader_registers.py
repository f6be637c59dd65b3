"""The program resource registers that PAL and Mesa pass on as they are. They hold blocks, never exact counts."""

from kernscope.formats import descriptor
from kernscope.formats.descriptor import FIELD
from kernscope.formats.records import UNRECORDED_ARGS, Kernel
from kernscope.hardware.occupancy import SGPR_STEP
from kernscope.hardware.processors import Processor

STAGES = ("ls", "hs", "es", "gs", "vs", "ps", "cs")
# SPI_SHADER_PGM_RSRC1_* and COMPUTE_PGM_RSRC1, as dword numbers. RSRC2 is the next one.
RSRC1 = dict(zip(STAGES, (0x2D4A, 0x2D0A, 0x2CCA, 0x2C8A, 0x2C4A, 0x2C0A, 0x2E12), strict=True))
SPI_PS_INPUT_ENA, SPI_PS_INPUT_ADDR = 0xA1B3, 0xA1B4


def shader(symbol: str, stage: str | None) -> Kernel:
    """Return a record for a shader, which has no kernarg segment."""
    kernel = Kernel(symbol, args=UNRECORDED_ARGS)
    kernel.more().stage = stage
    return kernel


def add_allocations(kernel: Kernel, stage: str, registers: dict[int, int], processor: Processor | None) -> None:
    """Add what the registers, by dword number, allocate for one stage."""
    extra = kernel.more()
    if stage == "ps":
        extra.pixel_input_enable = registers.get(SPI_PS_INPUT_ENA, extra.pixel_input_enable)
        extra.pixel_input_address = registers.get(SPI_PS_INPUT_ADDR, extra.pixel_input_address)
    if processor is None or RSRC1[stage] not in registers:
        return
    rsrc1, rsrc2 = registers[RSRC1[stage]], registers.get(RSRC1[stage] + 1)
    as_descriptor = bytes(descriptor.RSRC1) + rsrc1.to_bytes(4, "little") + (rsrc2 or 0).to_bytes(4, "little")

    blocks = FIELD["granulated_workitem_vgpr_count"].of(as_descriptor) + 1
    if len(processor.wave_sizes) == 1:
        kernel.wave_size = processor.wave_sizes[0]
    if kernel.wave_size in processor.wave_sizes:
        extra.allocated_vgprs = blocks * processor.unit(kernel.wave_size).vgpr_step
    else:
        extra.vgpr_blocks = blocks
    if processor.sgpr_file:
        extra.allocated_sgprs = (FIELD["granulated_wavefront_sgpr_count"].of(as_descriptor) + 1) * SGPR_STEP
    if stage == "cs" and processor.has_wgp:
        kernel.wgp_mode = FIELD["wgp_mode"].of(as_descriptor)
    if stage == "cs" and rsrc2 is not None:
        unit = 512 if processor.lds_granule == 1024 else processor.lds_granule  # RDNA allocates two at a time
        extra.allocated_lds_bytes = FIELD["granulated_lds_size"].of(as_descriptor) * unit
    elif stage == "ps" and rsrc2 is not None:
        extra.allocated_lds_bytes = (rsrc2 >> 8 & 0xFF) * (1024 if processor.generation >= 11 else 512)
