"""Does the grid fill the GPU? How many workgroups it holds at once, and how many rounds a grid therefore takes."""

from typing import Any

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.frames import numbers
from kernscope.errors import UsageError
from kernscope.hardware import runtime, targets
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.products import PRODUCTS, find_product
from kernscope.text import listing


def compute_units_of(gpu: str) -> int | None:
    """Return a product's compute units. A processor alone does not tell them."""
    product = find_product(gpu.partition(":")[0])
    return product.compute_units if product else None


def suitability(target: pd.Series, gpu: str) -> np.ndarray:
    """Return `runtime.preference` for each row's target: lower is better, and -1 is another GPU's code."""
    ranks = [runtime.preference(gpu, targets.split(name)) for name in target.cat.categories]
    return np.array([*(-1 if rank is None else rank for rank in ranks), -1])[target.cat.codes.to_numpy()]


def on_gpu(kernels: pd.DataFrame, gpu: str, compute_units: int | None) -> dict[str, Any]:
    """Return the columns that place kernels on a GPU. Generic code takes its processor, and so its resources."""
    arch = runtime.device(gpu).arch
    runs = suitability(kernels["target"], gpu) >= 0
    if len(kernels) and not runs.any():
        present = listing(sorted(map(str, kernels["target"].dropna().unique()))) or "an unnamed processor"
        raise UsageError(f"No kernel here is built for {gpu}, only for {present}.")
    compute_units = compute_units or compute_units_of(gpu)
    if compute_units is None:
        sold_as = listing([product.name for product in PRODUCTS if product.processor == arch])
        instead = f"name a product ({sold_as}), or " if sold_as else ""
        raise UsageError(f"{arch} does not tell how many compute units there are: {instead}give compute_units.")
    own = [targets.split(name).arch for name in kernels["target"].cat.categories]
    archs = frames.texts([*own, arch, None], np.where(runs, len(own), kernels["target"].cat.codes.to_numpy()))
    return {
        "arch": archs.remove_unused_categories(),
        "compute_units": frames.integers(np.where(runs, compute_units, -1)),
    }


def rounds(kernels: pd.DataFrame) -> dict[str, Any]:
    """Return how the grid fills the GPU, as far as the table has `compute_units` and `workgroups`."""
    if "compute_units" not in kernels:
        return {}
    arch = kernels["arch"].array
    per_cu = [PROCESSORS[name].simds_per_cu if name in PROCESSORS else 0 for name in arch.categories]
    simds = numbers(kernels["compute_units"]) * np.array([*per_cu, 0])[arch.codes]
    waves = -(-numbers(kernels["workgroup_size"], 1) // np.maximum(numbers(kernels["wave_size"]), 1))
    known = (simds > 0) & kernels["occupancy"].notna().to_numpy()
    at_once = (kernels["occupancy"].to_numpy(float, na_value=0) * simds // np.maximum(waves, 1)).astype(np.int64)
    found = {"resident_workgroups": frames.integers(at_once, known)}
    if "workgroups" in kernels:
        workgroups, room = numbers(kernels["workgroups"]), np.maximum(at_once, 1)
        known = known & (at_once > 0) & (workgroups > 0)
        found["rounds"] = frames.integers(-(-workgroups // room), known)
        found["last_round_fill"] = pd.arrays.FloatingArray(((workgroups - 1) % room + 1) / room, ~known)
    return found
