"""Occupancy for tables of kernels, and for figures that a user types. Both go through `evaluate`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.frames import numbers
from kernscope.errors import UsageError
from kernscope.hardware import occupancy as model
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE, NAMEABLE_VGPRS, PROCESSORS, Unit
from kernscope.hardware.products import PRODUCTS
from kernscope.hardware.targets import find_processor

USUAL_SIZE = 256
_STAND_IN = PROCESSORS["gfx900"].unit()  # keeps the arithmetic defined in rows whose results are NA


def units_of(arch: pd.Categorical, wave_size: np.ndarray, wgp_mode: np.ndarray) -> tuple[Unit, np.ndarray]:
    """Return each row's unit, as arrays, and whether the row has one. An unknown mode is WGP, the default."""
    choices, known = [], []
    for name in [*arch.categories, None]:  # code -1 takes the last
        processor = PROCESSORS.get(name or "")
        for size in (0, 32, 64):
            for wgp in (False, True):
                exists = processor is not None and size in processor.wave_sizes
                choices.append(processor.unit(size, wgp) if processor and exists else _STAND_IN)
                known.append(exists)
    choice = arch.codes.astype(np.intp) * 6 + (wave_size == 32) * 2 + (wave_size == 64) * 4 + (wgp_mode != 0)
    return Unit(*(field.take(choice) for field in np.array(choices, np.int32).T)), np.array(known)[choice]


def evaluate(kernels: Any) -> dict[str, Any]:
    """Return the occupancy columns, from a frame or a dict that has the columns they rest on."""
    arch = pd.Categorical(kernels["arch"])
    unit, known = units_of(arch, numbers(kernels["wave_size"]), numbers(kernels["wgp_mode"]))
    used_vgprs, used_sgprs = numbers(kernels["vgprs"]), numbers(kernels["sgprs"])
    vgprs = _or(numbers(kernels["allocated_vgprs"]), used_vgprs)
    sgprs = _or(numbers(kernels["allocated_sgprs"]), used_sgprs)
    static = numbers(kernels["static_lds_bytes"], 0)
    if "allocated_lds_bytes" in kernels:
        static = _or(numbers(kernels["allocated_lds_bytes"]), static)
    lds = static + numbers(kernels["dynamic_lds_bytes"], 0)
    size, required = numbers(kernels["workgroup_size"], 1), numbers(kernels["required_workgroup_size"])
    largest = numbers(kernels["max_workgroup_size"], MAX_WORKGROUP_SIZE)
    allowed = (size <= largest) & ((required < 0) | (size == required))
    if "workgroup_shape" in kernels:
        allowed &= ~_differs(kernels["workgroup_shape"], kernels["required_workgroup_shape"])
    known &= (vgprs >= 0) & ((sgprs >= 0) | (unit.sgpr_file == 0))

    solved = model.solve(unit, _narrow(vgprs), _narrow(sgprs), _narrow(lds), _narrow(size), allowed)
    stated_sgprs = np.maximum(used_sgprs, sgprs - model.SGPR_STEP + 1)
    smallest, largest = _or(required, 1), _or(required, np.minimum(largest, MAX_WORKGROUP_SIZE))
    if "stage" in kernels:
        largest = np.where(runs_alone(kernels), 1, largest)
    printed = model.compiler_occupancy(unit, *map(_narrow, (vgprs, stated_sgprs, static, smallest, largest)))
    is_printed = known
    if "reported_occupancy" in kernels:  # with LDS, the figure rests on the bound: a log can refute the default one
        is_guess = (largest == MAX_WORKGROUP_SIZE) & (numbers(kernels["max_workgroup_size"]) < 0) & (static > 0)
        is_printed = known & ~(is_guess & (_or(numbers(kernels["reported_occupancy"]), printed) != printed))
    has_next = known & solved.has_next

    def cut(used: np.ndarray, allocated: np.ndarray, budget: np.ndarray) -> Any:
        return frames.integers(np.maximum(used - budget, 0), has_next & ((used >= 0) | (allocated <= budget)))

    slots = np.array([*(PROCESSORS[name].slots if name in PROCESSORS else -1 for name in arch.categories), -1])
    return {
        "occupancy": pd.arrays.FloatingArray(solved.occupancy, ~known),
        "limiter": frames.coded(np.where(known, solved.limiter, -1), model.LIMITERS),
        "max_occupancy": frames.integers(slots[arch.codes]),
        "next_occupancy": pd.arrays.FloatingArray(solved.next_occupancy, ~has_next),
        "vgprs_to_cut": cut(used_vgprs, vgprs, solved.vgpr_budget),
        "sgprs_to_cut": cut(used_sgprs, sgprs, solved.sgpr_budget),
        "lds_bytes_to_cut": cut(lds, lds, solved.lds_budget),
        "compiler_occupancy": frames.integers(printed, is_printed),
    }


def _differs(one: pd.Series, other: pd.Series) -> np.ndarray:
    return frames.truth(one.astype("string") != other.astype("string"))


def _narrow(figures: np.ndarray) -> np.ndarray:
    """Division is much quicker in 32 bits, and figures beyond the cap cannot launch either way."""
    return np.minimum(figures, 1 << 24).astype(np.int32)


def _or(values: np.ndarray, fallback: Any) -> np.ndarray:
    return np.where(values >= 0, values, fallback)


def runs_alone(kernels: Any) -> np.ndarray:
    """Graphics stages have no workgroups to speak of: each wave stands alone."""
    stage = pd.Categorical(kernels["stage"])
    return (stage.codes >= 0) & (stage != "cs")


def total_lds(kernels: Any) -> Any:
    """Return all the LDS that is known."""
    static, dynamic = numbers(kernels["static_lds_bytes"]), numbers(kernels["dynamic_lds_bytes"])
    return frames.integers(np.maximum(static, 0) + np.maximum(dynamic, 0), (static >= 0) | (dynamic > 0))


def whole_numbers(name: str, given: Any, least: int = 0) -> np.ndarray:
    """Return what a user gave as an array of integers, or say what is wrong with it."""
    try:
        values = np.asarray(given)
    except ValueError:  # ragged
        values = np.asarray(given, object)
    if values.dtype.kind not in "iuf" or not np.all(
        (values >= least) & (values < 2.0**32) & (values == values.round())
    ):
        raise UsageError(f"{name} takes whole numbers from {least} up, not {np.array2string(values, threshold=6)}.")
    return values.astype(np.int64)


def occupancy(
    arch: str | ArrayLike,
    vgprs: ArrayLike | None = None,
    sgprs: ArrayLike = 0,
    lds_bytes: ArrayLike = 0,
    workgroup_size: ArrayLike = USUAL_SIZE,
    *,
    arch_vgprs: ArrayLike | None = None,
    agprs: ArrayLike | None = None,
    dynamic_lds_bytes: ArrayLike = 0,
    wave_size: ArrayLike | None = None,
    wgp_mode: ArrayLike = True,
) -> pd.DataFrame:
    """Work out occupancy from figures, with no file.

    Every argument is a scalar or an array; arrays are broadcast together, and the result has a row for each.

    Parameters
    ----------
    arch
        A processor such as "gfx942", or a product such as "MI300X".
    vgprs
        VGPRs per lane, AGPRs included. Or give `arch_vgprs` and `agprs`.
    sgprs
        SGPRs per wave, with VCC and the like.
    lds_bytes, dynamic_lds_bytes
        LDS per workgroup. The compiler's figure takes no account of the dynamic part.
    workgroup_size
        Threads per workgroup.
    wave_size, wgp_mode
        On RDNA: 32 (the default) or 64; and False for CU mode.

    Examples
    --------
    >>> occupancy("MI300X", vgprs=[64, 65], sgprs=32)["occupancy"].tolist()
    [8.0, 7.0]
    """
    if vgprs is not None and (arch_vgprs is not None or agprs is not None):
        raise UsageError("vgprs is the total, AGPRs included: give either it, or arch_vgprs and agprs.")
    if np.asarray(wgp_mode).dtype.kind not in "biu":
        raise UsageError(f"wgp_mode takes True or False, not {wgp_mode!r}.")
    plain = arch_vgprs if vgprs is None else vgprs
    given = {
        "vgprs": whole_numbers("arch_vgprs" if vgprs is None else "vgprs", 0 if plain is None else plain),
        "agprs": whole_numbers("agprs", 0 if agprs is None else agprs),
        "sgprs": whole_numbers("sgprs", sgprs),
        "static_lds_bytes": whole_numbers("lds_bytes", lds_bytes),
        "dynamic_lds_bytes": whole_numbers("dynamic_lds_bytes", dynamic_lds_bytes),
        "workgroup_size": whole_numbers("workgroup_size", workgroup_size, least=1),
        "wave_size": whole_numbers("wave_size", 0 if wave_size is None else wave_size),
        "wgp_mode": np.asarray(wgp_mode, bool).astype(np.int64),
        "arch": np.asarray(arch, object),
    }
    try:
        rows = dict(zip(given, (array.flatten() for array in np.broadcast_arrays(*given.values())), strict=True))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in given.items() if array.ndim)
        raise UsageError(f"The arrays do not fit together: {shapes}.") from None
    return _evaluate_figures(rows, is_split=vgprs is None)


def _evaluate_figures(rows: dict[str, np.ndarray], is_split: bool) -> pd.DataFrame:
    codes, names = frames.factorize(rows.pop("arch"))
    chosen = [find_processor(name) for name in names]
    plain, accumulators = rows["vgprs"].copy(), rows.pop("agprs")
    allocated = plain.copy()
    for code, processor in enumerate(chosen):
        here = codes == code
        if not processor.agprs and accumulators[here].any():
            raise UsageError(f"{processor.name} has no AGPRs.")
        for size in np.unique(rows["wave_size"][here]):
            rows["wave_size"][here & (rows["wave_size"] == size)] = processor.unit(int(size)).wave_size
        rows["vgprs"][here] = allocated[here] = model.total_vgprs(processor, plain[here], accumulators[here])
        if is_split and processor.agprs:  # no instruction can name such a register
            allocated[here & (np.maximum(plain, accumulators) > NAMEABLE_VGPRS)] = processor.max_vgprs + 1
        if not processor.has_wgp:
            rows["wgp_mode"][here] = -1
    data = {name: frames.integers(values) for name, values in rows.items()}
    data |= {"arch": frames.texts([p.name for p in chosen], codes), "wgp_mode": frames.flags(rows["wgp_mode"])}
    if is_split:
        data |= {"arch_vgprs": frames.integers(plain), "agprs": frames.integers(accumulators)}
    fixed = {"required_workgroup_size": data["workgroup_size"], "max_workgroup_size": data["workgroup_size"]}
    allocation = {"allocated_vgprs": frames.integers(allocated), "allocated_sgprs": data["sgprs"]}
    return frames.table(columns.KERNELS, data | evaluate(data | fixed | allocation) | {"lds_bytes": total_lds(data)})


def processors() -> pd.DataFrame:
    """Return the processors that occupancy is known for, with their resources and products.

    Registers and wave slots are per SIMD, for the default wave size; LDS is per CU, or on RDNA per WGP.

    Examples
    --------
    >>> int(processors().loc["gfx942", "vgpr_file"])
    512
    """
    rows = {
        name: {
            "family": processor.family,
            "products": ", ".join(product.name for product in PRODUCTS if product.processor == name),
            "wave_sizes": processor.wave_sizes,
            "max_occupancy": processor.slots,
            "vgpr_file": processor.unit().vgpr_file,
            "vgpr_granule": processor.unit().vgpr_granule,
            "max_vgprs": processor.max_vgprs,
            "agprs": processor.agprs or "none",
            "sgpr_file": processor.sgpr_file or None,
            "lds_bytes": processor.lds_pool,
            "max_lds_bytes": processor.max_lds,
            "lds_granule": processor.lds_granule,
            "barriers": processor.barriers,
            "generic": processor.generic,
        }
        for name, processor in PROCESSORS.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("arch").astype({"sgpr_file": columns.INT})
