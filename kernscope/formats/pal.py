"""PAL's metadata for graphics pipelines: legacy register pairs, msgpack 2.x with registers, and 3.x with names."""

import struct
from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from msgspec import Struct

from kernscope.binary import elf
from kernscope.formats import descriptor, hsa, shader_registers
from kernscope.formats.records import UNSTATED, CodeObject, Count, Function
from kernscope.formats.shader_registers import STAGES

OS_ABI = 65
_LEGACY_NOTE = (b"AMD", 12)
# Legacy keys for the first stage; the others follow.
_LEGACY_VGPRS, _LEGACY_SGPRS, _LEGACY_SCRATCH = 0x10000021, 0x10000028, 0x10000044
_COMPUTE_NUM_THREAD_X = 0x2E07
# The register and the bit that ask for wave32.
_WAVE32 = {"hs": (0xA2D5, 21), "gs": (0xA2D5, 22), "vs": (0xA2D5, 23), "ps": (0xA1B6, 15), "cs": (0x2E00, 15)}
# The bits of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR, from bit 0, by their names in 3.x.
_PIXEL_INPUTS = (
    *("persp_sample", "persp_center", "persp_centroid", "persp_pull_model", "linear_sample", "linear_center"),
    *("linear_centroid", "line_stipple_tex", "pos_x_float", "pos_y_float", "pos_z_float", "pos_w_float"),
    *("front_face", "ancillary", "sample_coverage", "pos_fixed_pt"),
)


class _Dotted(Struct, rename=lambda name: f".{name}"):
    pass


class _Stage(_Dotted):
    entry_point: str | None = None
    entry_point_symbol: str | None = None
    vgpr_count: Count = UNSTATED
    agpr_count: Count = UNSTATED
    sgpr_count: Count = UNSTATED
    scratch_memory_size: Count = UNSTATED
    lds_size: Count = UNSTATED
    wavefront_size: Count = UNSTATED
    wgp_mode: bool | Count = UNSTATED
    threadgroup_dimensions: tuple[Count, Count, Count] | None = None


class _Function(_Dotted):
    vgpr_count: Count | None = None
    sgpr_count: Count | None = None
    lds_size: Count | None = None
    stack_frame_size_in_bytes: Count | None = None


class _GraphicsRegisters(_Dotted):
    spi_ps_input_ena: dict[str, bool] | None = None
    spi_ps_input_addr: dict[str, bool] | None = None


class _Pipeline(_Dotted):
    hardware_stages: dict[str, _Stage] = {}
    shader_functions: dict[str, _Function] = {}
    registers: dict[Count, Count] = {}
    graphics_registers: _GraphicsRegisters = msgspec.field(default_factory=_GraphicsRegisters)


class _Metadata(Struct):
    pipelines: list[_Pipeline] = msgspec.field(name="amdpal.pipelines")


def recognise(image: elf.Elf) -> bool:
    return image.os_abi == OS_ABI


def read(image: elf.Elf, code: CodeObject) -> None:
    functions = {s.name: s.size for s in image.symbols() if s.type == elf.STT_FUNC and s.section}
    code.abi = "pal"
    for owner, kind, note in image.notes():
        if (owner, kind) == hsa.NOTE:
            for pipeline in msgspec.msgpack.decode(note, type=_Metadata, strict=False).pipelines:
                _add_pipeline(code, pipeline, functions)
        elif (owner, kind) == _LEGACY_NOTE:
            add_pairs(code, struct.iter_unpack("<II", note[: len(note) // 8 * 8]), functions)
    for kernel in code.kernels:
        kernel.code_bytes = functions.get(kernel.symbol, 0) & 0xFFFFFFFF or UNSTATED


def add_document(code: CodeObject, document: dict[str, Any], functions: Collection[str] = ()) -> None:
    """Add the shaders of metadata from YAML, where a register's key is like `0x2e12 (COMPUTE_PGM_RSRC1)`."""
    for pipeline in msgspec.convert(document["amdpal.pipelines"], list[dict[str, Any]]):
        named = msgspec.convert(pipeline.get(".registers", {}), dict[str, Any])
        pipeline[".registers"] = {_register_number(key): value for key, value in named.items()}
        _add_pipeline(code, msgspec.convert(pipeline, _Pipeline, strict=False), functions)


def _register_number(key: str) -> int | str:
    try:
        return int(key.partition(" ")[0], 0)
    except ValueError:
        return key  # for the schema to refuse


def add_pairs(code: CodeObject, pairs: Iterable[tuple[int, int]], functions: Collection[str] = ()) -> None:
    """Add the shaders of the legacy form."""
    registers = msgspec.convert(dict(pairs), dict[Count, Count])
    stages = {
        f".{stage}": _Stage(
            vgpr_count=registers.get(_LEGACY_VGPRS + index, UNSTATED),
            sgpr_count=registers.get(_LEGACY_SGPRS + index, UNSTATED),
            scratch_memory_size=registers.get(_LEGACY_SCRATCH + index, UNSTATED),
        )
        for index, stage in enumerate(STAGES)
        if shader_registers.RSRC1[stage] in registers
    }
    _add_pipeline(code, _Pipeline(stages, registers=registers), functions)


def _add_pipeline(code: CodeObject, pipeline: _Pipeline, functions: Collection[str]) -> None:
    processor, registers = descriptor.processor_of(code), pipeline.registers
    stages = {
        stage: pipeline.hardware_stages[f".{stage}"] for stage in STAGES if f".{stage}" in pipeline.hardware_stages
    }
    for stage, stated in stages.items():
        symbol = stated.entry_point_symbol or stated.entry_point or f"_amdgpu_{stage}_main"
        if symbol not in functions and len(functions) == len(stages) == 1:
            (symbol,) = functions
        kernel = shader_registers.shader(symbol, stage)
        kernel.vgprs, kernel.agprs, kernel.sgprs = stated.vgpr_count, stated.agpr_count, stated.sgpr_count
        kernel.scratch_bytes, kernel.static_lds_bytes = stated.scratch_memory_size, stated.lds_size
        kernel.wave_size, kernel.wgp_mode = stated.wavefront_size, stated.wgp_mode
        kernel.required_size = stated.threadgroup_dimensions
        if kernel.wave_size == UNSTATED and stage in _WAVE32 and shader_registers.RSRC1[stage] in registers:
            register, bit = _WAVE32[stage]
            kernel.wave_size = 64 >> (registers.get(register, 0) >> bit & 1)
        if stage == "cs" and kernel.required_size is None:
            x, y, z = (registers.get(_COMPUTE_NUM_THREAD_X + axis, 0) & 0xFFFF for axis in range(3))
            kernel.required_size = (x, y, z)
        if stage == "ps":
            kernel.more().pixel_input_enable = _pixel_mask(pipeline.graphics_registers.spi_ps_input_ena)
            kernel.more().pixel_input_address = _pixel_mask(pipeline.graphics_registers.spi_ps_input_addr)
        shader_registers.add_allocations(kernel, stage, registers, processor)
        if (kernel.more().allocated_lds_bytes or 0) < kernel.static_lds_bytes:  # a front end's own LDS
            kernel.more().allocated_lds_bytes = None
        code.kernels.append(kernel)
    code.functions += [
        Function(name, f.vgpr_count, None, f.sgpr_count, f.stack_frame_size_in_bytes, f.lds_size)
        for name, f in pipeline.shader_functions.items()
    ]


def _pixel_mask(named: dict[str, bool] | None) -> int | None:
    return None if named is None else sum(named.get(f".{name}_ena", 0) << bit for bit, name in enumerate(_PIXEL_INPUTS))
