"""R600 to Northern Islands: ELF32, with program info in `.AMDGPU.config`."""

from kernscope.binary import elf
from kernscope.formats import config, shader_registers
from kernscope.formats.records import UNSTATED, CodeObject, Kernel

# SQ_PGM_RESOURCES_*. Before Evergreen, everything but a pixel shader gets the vertex shader's.
STAGE_OF = {0x28850: "ps", 0x28868: None, 0x28844: "ps", 0x28860: "vs", 0x28878: "gs", 0x288D4: "cs"}
_DB_SHADER_CONTROL, _SQ_LDS_ALLOC = 0x2880C, 0x288E8


def recognise(image: elf.Elf) -> bool:
    return image.is_32_bit


def read(image: elf.Elf, code: CodeObject) -> None:
    code.abi = "r600"
    for symbol, record in config.read(image, image.symbols(), STAGE_OF):
        code.kernels.append(from_record(symbol.name, record))
        code.kernels[-1].code_bytes = symbol.size or UNSTATED


def from_record(symbol: str, record: config.Record) -> Kernel:
    """Return the shader that one record describes."""
    register, resources = next(iter(record.items()))
    kernel = shader_registers.shader(symbol, STAGE_OF[register])
    extra = kernel.more()
    extra.gprs, extra.stack_entries = resources & 0xFF, resources >> 8 & 0xFF
    if extra.stage == "ps" and _DB_SHADER_CONTROL in record:
        extra.kills_pixels = bool(record[_DB_SHADER_CONTROL] & 0x40)
    if _SQ_LDS_ALLOC in record:
        kernel.static_lds_bytes = 4 * record[_SQ_LDS_ALLOC]
    return kernel
