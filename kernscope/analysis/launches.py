"""The launch that occupancy is worked out for: as a file implies it, or as a user gives it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kernscope.analysis import frames, grid
from kernscope.analysis.frames import numbers
from kernscope.analysis.occupancy import USUAL_SIZE, evaluate, runs_alone, total_lds, units_of, whole_numbers
from kernscope.errors import UsageError
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE

SIZE_SOURCES = ("launch", "required", "maximum", "assumed")
GRID_COLUMNS = ("workgroups", "compute_units", "resident_workgroups", "rounds", "last_round_fill")


def choose_sizes(kernels: Any, launch_size: np.ndarray) -> dict[str, Any]:
    """Return the workgroup size to work occupancy out for, and why. `launch_size` is -1 where there is none."""
    required, largest = numbers(kernels["required_workgroup_size"]), numbers(kernels["max_workgroup_size"])
    usual = np.where(runs_alone(kernels), numbers(kernels["wave_size"]), _assumed_sizes(kernels))
    reasons = [launch_size > 0, required > 0, (largest > 0) & (largest < MAX_WORKGROUP_SIZE)]
    return {
        "workgroup_size": frames.integers(np.select(reasons, [launch_size, required, largest], usual)),
        "workgroup_size_source": frames.coded(np.select(reasons, [0, 1, 2], 3), SIZE_SOURCES),
    }


def _assumed_sizes(kernels: Any) -> np.ndarray:
    """A log has no launch bound, but may state fewer waves than the usual size gives. Take the largest that fits."""
    reported = numbers(kernels["reported_occupancy"])
    sizes = np.full(len(reported), USUAL_SIZE)
    is_open = (reported > 0) & (numbers(kernels["max_workgroup_size"]) < 0) & (numbers(kernels["static_lds_bytes"]) > 0)
    for size in (USUAL_SIZE, 192, 128, 64, 32):
        if not is_open.any():
            break
        bound = dict.fromkeys(("workgroup_size", "max_workgroup_size"), frames.integers(np.full(len(sizes), size)))
        figure = numbers(evaluate({**kernels, **bound})["compiler_occupancy"])
        sizes[is_open & (figure == reported)] = size
        is_open &= figure > reported
    return sizes


def shape_of(sizes: tuple[int, ...]) -> str:
    """Return "16x16x1"."""
    return "x".join(f"{size:.0f}" for size in (*sizes, 1, 1)[:3])


def launch(
    kernels: pd.DataFrame,
    workgroup_size: ArrayLike | None = None,
    dynamic_lds_bytes: ArrayLike | None = None,
    wave_size: int | None = None,
    workgroups: ArrayLike | None = None,
    gpu: str | None = None,
    compute_units: int | None = None,
) -> pd.DataFrame:
    """Return the table with occupancy worked out for a launch. Each figure is one number, or one for each row."""
    launched = kernels.copy(deep=False)
    if wave_size is not None:
        if wave_size not in (32, 64):
            raise UsageError(f"wave_size is 32 or 64, not {wave_size!r}.")
        launched["wave_size"] = kernels["wave_size"].fillna(wave_size)
        if "vgpr_blocks" in kernels:
            unit, _ = units_of(kernels["arch"].array, numbers(launched["wave_size"]), numbers(kernels["wgp_mode"]))
            launched["allocated_vgprs"] = kernels["allocated_vgprs"].fillna(kernels["vgpr_blocks"] * unit.vgpr_step)
    was_launched = frames.truth(kernels["workgroup_size_source"] == "launch")
    sizes = np.where(was_launched, numbers(kernels["workgroup_size"]), -1)
    if workgroup_size is not None:
        sizes = _extent("workgroup_size", workgroup_size, kernels.index)
        launched = launched.drop(columns="workgroup_shape", errors="ignore")
        if isinstance(workgroup_size, tuple) and "required_workgroup_shape" in kernels:
            launched["workgroup_shape"] = frames.texts([shape_of(workgroup_size)], np.zeros(len(kernels), int))
    if dynamic_lds_bytes is not None:
        launched["dynamic_lds_bytes"] = frames.integers(per_row("dynamic_lds_bytes", dynamic_lds_bytes, kernels.index))
    if gpu is not None:
        units = None if compute_units is None else int(per_row("compute_units", compute_units, pd.Index([0]), 1)[0])
        launched = launched.assign(**grid.on_gpu(launched, gpu, units))
    elif compute_units is not None or (workgroups is not None and "compute_units" not in kernels):
        raise UsageError("To see how a grid fills a GPU, name the GPU: launch(workgroups=1000, gpu='MI300X').")
    if workgroups is not None:
        launched["workgroups"] = frames.integers(_extent("workgroups", workgroups, kernels.index))
    launched = launched.assign(lds_bytes=total_lds(launched), **choose_sizes(launched, sizes))
    launched = launched.assign(**evaluate(launched))
    return launched.assign(**grid.rounds(launched))


def _extent(name: str, given: Any, index: pd.Index) -> np.ndarray:
    """Like `per_row`, but a tuple is x, y and z."""
    if isinstance(given, tuple):
        if not 1 <= len(given) <= 3:
            raise UsageError(f"A tuple for {name} is (x, y, z). For one number per kernel, give a list.")
        given = whole_numbers(name, given, least=1).prod(dtype=float)
    return per_row(name, given, index, least=1)


def per_row(name: str, given: Any, index: pd.Index, least: int = 0) -> np.ndarray:
    """Return one whole number for each row, from a number, a sequence, or a Series with the rows' labels."""
    values = whole_numbers(name, given.reindex(index) if isinstance(given, pd.Series) else given, least)
    if values.shape not in ((), (len(index),)):
        raise UsageError(f"{name} takes one number, or one for each of the {len(index):,} kernels.")
    return np.broadcast_to(values, len(index)).copy()
