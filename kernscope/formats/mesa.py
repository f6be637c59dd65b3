"""Mesa's objects, and those for no operating system: registers in `.AMDGPU.config`, and headers on OpenCL kernels."""

from kernscope.binary import elf
from kernscope.formats import config, descriptor, kernel_code, shader_registers
from kernscope.formats.records import UNSTATED, CodeObject, Kernel
from kernscope.hardware.processors import Processor

OS_ABIS = (66, 0)
# The section has byte addresses where PAL has dword numbers.
STAGE_OF = {4 * number: stage for stage, number in shader_registers.RSRC1.items()}
_COMPUTE_TMPRING_SIZE, _SPI_TMPRING_SIZE = 0xB860, 0x286E8
_SPILLED_SGPRS, _SPILLED_VGPRS = 4, 8


def recognise(image: elf.Elf) -> bool:
    return image.os_abi in OS_ABIS


def read(image: elf.Elf, code: CodeObject) -> None:
    code.abi = "mesa"
    symbols = image.symbols()
    headers = {kernel.symbol: kernel for kernel in kernel_code.read_headers(image, symbols)}
    for symbol, record in config.read(image, symbols, STAGE_OF):
        if is_entry(record):
            kernel = headers.get(symbol.name) or shader_registers.shader(symbol.name, None)
            kernel.code_bytes = symbol.size & 0xFFFFFFFF or UNSTATED
            add_record(kernel, record, descriptor.processor_of(code))
            code.kernels.append(kernel)


def is_entry(record: config.Record) -> bool:
    """A function that is only called gets a compute record too: all zeros, or with graphics' scratch register."""
    return STAGE_OF[next(iter(record))] != "cs" or (any(record.values()) and _SPI_TMPRING_SIZE not in record)


def add_record(kernel: Kernel, record: config.Record, processor: Processor | None) -> None:
    """Add what one record says."""
    kernel.sgpr_spills = record.get(_SPILLED_SGPRS, UNSTATED)
    kernel.vgpr_spills = record.get(_SPILLED_VGPRS, UNSTATED)
    if kernel.descriptor:  # its header has the same, and exactly
        return
    extra = kernel.more()
    extra.stage = STAGE_OF[next(iter(record))]
    registers = {address // 4: value for address, value in record.items()}
    shader_registers.add_allocations(kernel, extra.stage, registers, processor)
    ring = record.get(_COMPUTE_TMPRING_SIZE, record.get(_SPI_TMPRING_SIZE))
    if processor and ring is not None:
        extra.allocated_scratch_bytes = (ring >> 12) * (256 if processor.generation >= 11 else 1024)
