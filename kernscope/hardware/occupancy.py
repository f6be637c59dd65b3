"""The occupancy model, on numbers or arrays. docs/occupancy.md states its rules and their sources."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from kernscope.hardware.processors import MAX_WORKGROUP_SIZE, Processor, Unit

LIMITERS = ("none", "workgroup_size", "lds", "vgpr", "sgpr")
UNLIMITED = 1 << 20
SGPR_STEP = 8  # the unit of the descriptor's field
# LLVM 22's steps, by the size of the SGPR file: each count that is passed costs one of 10 waves.
_COMPILER_SGPR_STEPS = {512: (48, 56, 64, 72, 80), 800: (80, 88, 100)}

Numbers = Any  # an int, or an array of them


class Solution(NamedTuple):
    """The model's working. The four bounds are workgroups per unit; budgets are for one workgroup more."""

    waves_per_group: Numbers
    by_size: Numbers
    by_lds: Numbers
    by_vgpr: Numbers
    by_sgpr: Numbers
    groups: Numbers
    occupancy: Numbers
    limiter: Numbers  # an index into LIMITERS
    has_next: Numbers
    next_occupancy: Numbers
    lds_budget: Numbers
    vgpr_budget: Numbers
    sgpr_budget: Numbers


def round_up(value: Numbers, granule: Numbers) -> Numbers:
    return -(-value // granule) * granule


def round_down(value: Numbers, granule: Numbers) -> Numbers:
    return value // granule * granule


def total_vgprs(processor: Processor, arch_vgprs: Numbers, agprs: Numbers) -> Numbers:
    """Return what a wave costs in the VGPR file."""
    if processor.agprs == "shared":
        return np.where(agprs > 0, round_up(arch_vgprs, 4) + agprs, arch_vgprs)
    return np.maximum(arch_vgprs, agprs)


def vgpr_cost(unit: Unit, vgprs: Numbers) -> Numbers:
    """Return the VGPRs that the hardware sets aside for a wave."""
    return round_up(np.maximum(vgprs, 1), unit.vgpr_granule)


def sgpr_cost(unit: Unit, sgprs: Numbers) -> Numbers:
    """Return the SGPRs that the hardware sets aside for a wave, with the trap handler's."""
    return round_up(np.maximum(sgprs, 1), unit.sgpr_granule) + unit.sgpr_trap


def lds_cost(unit: Unit, lds_bytes: Numbers) -> Numbers:
    """Return the LDS that the hardware sets aside for a workgroup."""
    return round_up(lds_bytes, unit.lds_granule)


def solve(
    unit: Unit, vgprs: Numbers, sgprs: Numbers, lds_bytes: Numbers, size: Numbers, size_allowed: Numbers = True
) -> Solution:
    """Work out how many whole workgroups a unit holds, what binds, and what one more would take."""
    waves = -(-size // unit.wave_size)
    by_size = np.where(size_allowed & (size <= MAX_WORKGROUP_SIZE), _groups_by_size(unit, waves), 0)
    by_lds, by_vgpr, by_sgpr = _groups_by_resources(unit, vgprs, sgprs, lds_bytes, waves)
    groups = np.minimum(np.minimum(by_size, by_lds), np.minimum(by_vgpr, by_sgpr))

    # The order matters: the compiler pads registers until they tie with the real cause.
    is_full = groups * waves == unit.slots * unit.simds
    limiter = np.select([is_full, by_size == groups, by_lds == groups, by_vgpr == groups], [0, 1, 2, 3], 4)

    next_waves = -(-(groups + 1) * waves // unit.simds)
    lds_budget = np.minimum(round_down(unit.lds_pool // (groups + 1), unit.lds_granule), unit.max_lds)
    vgpr_budget = np.minimum(round_down(unit.vgpr_file // next_waves, unit.vgpr_granule), unit.max_vgprs)
    sgpr_budget = round_down(unit.sgpr_file // next_waves - unit.sgpr_trap, unit.sgpr_granule)
    sgpr_budget = np.where(unit.sgpr_file > 0, sgpr_budget, UNLIMITED)
    # The least cut that admits one more workgroup frees a granule, or a wave on every SIMD, and often admits several.
    cut = np.minimum(vgprs, vgpr_budget), np.minimum(sgprs, sgpr_budget), np.minimum(lds_bytes, lds_budget)
    next_groups = reduce(np.minimum, _groups_by_resources(unit, *cut, waves), by_size)
    return Solution(
        waves,
        by_size,
        by_lds,
        by_vgpr,
        by_sgpr,
        groups,
        occupancy=groups * waves / unit.simds,
        limiter=limiter,
        has_next=limiter >= 2,
        next_occupancy=next_groups * waves / unit.simds,
        lds_budget=lds_budget,
        vgpr_budget=vgpr_budget,
        sgpr_budget=sgpr_budget,
    )


def _groups_by_resources(
    unit: Unit, vgprs: Numbers, sgprs: Numbers, lds_bytes: Numbers, waves: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """Return how many workgroups the LDS, the VGPRs and the SGPRs each admit."""
    by_lds = np.where(lds_bytes > 0, unit.lds_pool // np.maximum(lds_cost(unit, lds_bytes), 1), UNLIMITED)
    by_lds = np.where(lds_bytes > unit.max_lds, 0, by_lds)
    by_vgpr = np.where(vgprs > unit.max_vgprs, 0, unit.vgpr_file // vgpr_cost(unit, vgprs) * unit.simds // waves)
    by_sgpr = np.where(unit.sgpr_file > 0, unit.sgpr_file // sgpr_cost(unit, sgprs) * unit.simds // waves, UNLIMITED)
    return by_lds, by_vgpr, by_sgpr


def compiler_occupancy(
    unit: Unit, vgprs: Numbers, sgprs: Numbers, static_lds_bytes: Numbers, smallest: Numbers, largest: Numbers
) -> Numbers:
    """Return the figure that LLVM 22 prints: its best case over workgroup sizes from `smallest` to `largest`."""
    by_lds = unit.compiler_lds_pool // np.maximum(static_lds_bytes, 1)
    low, high = -(-smallest // unit.wave_size), -(-largest // unit.wave_size)
    few, many = np.minimum(_groups_by_size(unit, high), by_lds), np.minimum(_groups_by_size(unit, low), by_lds)
    grown = many * np.minimum(unit.slots * unit.simds // np.maximum(many, 1), high)
    resident = np.where(few * high >= many * low, few * high, grown)
    waves = np.minimum(np.minimum(unit.slots, -(-resident // unit.simds)), unit.vgpr_file // vgpr_cost(unit, vgprs))
    for file, steps in _COMPILER_SGPR_STEPS.items():
        waves = np.where(unit.sgpr_file == file, np.minimum(waves, 10 - np.searchsorted(steps, sgprs)), waves)
    return np.maximum(waves, 1)


def _groups_by_size(unit: Unit, waves: Numbers) -> Numbers:
    groups = unit.slots * unit.simds // waves
    return np.where(waves > 1, np.minimum(groups, unit.barriers), groups)  # a lone wave needs no barrier
