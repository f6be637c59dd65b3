"""One kernel's demands as plain numbers, and how its occupancy changes with each of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernscope.errors import NotRecordedError
from kernscope.hardware import occupancy as model
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE, PROCESSORS, Processor, Unit

# One row of `kernels`, as Python values with None for NA.
Row = Mapping[str, Any]

RESOURCES = {"vgpr": "VGPRs", "sgpr": "SGPRs", "lds": "LDS", "workgroup_size": "workgroup size"}


class Curve(NamedTuple):
    """Occupancy `y[i]` holds above `x[i - 1]` up to `x[i]`. The kernel is at `at`, and the next step at `goal`."""

    x: np.ndarray
    y: np.ndarray
    at: int
    goal: int | None


class Share(NamedTuple):
    """How one resource is spent: what the whole unit has, how many hold a piece, and the parts of one piece."""

    capacity: int
    holders: int  # waves, or for LDS workgroups
    used: int
    rounding: int  # for SGPRs, with the trap handler's
    padding: int

    @property
    def cost(self) -> int:
        return self.used + self.rounding + self.padding

    @property
    def free(self) -> int:
        return self.capacity - self.holders * self.cost


def has_workgroups(row: Row) -> bool:
    """Tell kernels and compute shaders from graphics stages, whose waves each stand alone."""
    return row.get("stage") in (None, "cs")


def records_lds(row: Row) -> bool:
    return row["static_lds_bytes"] is not None or row.get("allocated_lds_bytes") is not None


def records_sgprs(row: Row) -> bool:
    return row["sgprs"] is not None or row["allocated_sgprs"] is not None


def why_unknown(row: Row) -> str | None:
    """Say why a row has no occupancy, or return None if it has one."""
    if row["occupancy"] is not None:
        is_whole = row["arch"] in PROCESSORS and None not in (row["limiter"], row["wave_size"], row["workgroup_size"])
        return None if is_whole else "the saved table leaves out the figures behind it"
    if row["arch"] is None:
        return "the file does not name the processor (give it with load(..., arch=...))"
    if row["arch"] not in PROCESSORS:
        return f"kernscope has no occupancy figures for {row['arch']}"
    if row["wave_size"] is None:
        return "the file does not record the wave size (give it with launch(wave_size=...))"
    if row["wave_size"] not in PROCESSORS[row["arch"]].wave_sizes:
        return f"{row['arch']} has no wave size {row['wave_size']}"
    return "the file does not record the register counts"


@dataclass(frozen=True)
class Case:
    """Registers are given as used and as allocated: the compiler pads the latter when something else binds."""

    processor: Processor
    wave_size: int
    wgp_mode: bool
    vgprs: int
    sgprs: int
    allocated_vgprs: int
    allocated_sgprs: int
    lds_bytes: int
    workgroup_size: int
    max_size: int = MAX_WORKGROUP_SIZE
    required_size: int | None = None
    shapes: tuple[str | None, str | None] = (None, None)  # as required, and as launched

    @classmethod
    def of(cls, row: Row) -> "Case":
        """Take a row of `kernels`. Raises `NotRecordedError` if its occupancy is unknown."""
        if why := why_unknown(row):
            raise NotRecordedError(f"Occupancy is unknown: {why}.")

        def first(*names: str) -> int:
            return next((row[name] for name in names if row.get(name) is not None), 0)

        return cls(
            PROCESSORS[row["arch"]],
            row["wave_size"],
            row["wgp_mode"] is not False,
            first("vgprs", "allocated_vgprs"),
            first("sgprs", "allocated_sgprs"),
            first("allocated_vgprs", "vgprs"),
            first("allocated_sgprs", "sgprs"),
            first("allocated_lds_bytes", "static_lds_bytes") + first("dynamic_lds_bytes"),
            row["workgroup_size"],
            first("max_workgroup_size") or MAX_WORKGROUP_SIZE,
            row["required_workgroup_size"],
            (row.get("required_workgroup_shape"), row.get("workgroup_shape")),
        )

    @cached_property
    def unit(self) -> Unit:
        return self.processor.unit(self.wave_size, self.wgp_mode)

    @property
    def unit_name(self) -> str:
        """What a workgroup must fit in: a "CU", or a "WGP", which is a pair of them."""
        return "WGP" if self.processor.has_wgp and self.wgp_mode else "CU"

    @cached_property
    def solved(self) -> model.Solution:
        """The model's working for the kernel as it is, in Python numbers."""
        return model.Solution(*(np.asarray(value).item() for value in self.solve()))

    @property
    def limiter(self) -> str:
        return model.LIMITERS[self.solved.limiter]

    @property
    def has_wrong_shape(self) -> bool:
        return None not in self.shapes and len(set(self.shapes)) > 1

    def allows(self, size: Any) -> Any:
        """Tell whether the kernel may be launched with a size, or with each of an array of sizes."""
        return (size <= self.max_size) & (self.required_size is None or size == self.required_size)

    def sizes(self) -> np.ndarray:
        """Return the allowed sizes worth trying: whole waves, the largest, and the present one."""
        if self.required_size:
            return np.array([self.required_size])
        largest = min(self.max_size, MAX_WORKGROUP_SIZE)
        whole = range(self.wave_size, largest, self.wave_size)
        return np.array(sorted({*whole, largest, min(self.workgroup_size, largest)}))

    def solve(self, **changes: Any) -> model.Solution:
        """Run the model on what is allocated, with `vgpr`, `sgpr`, `lds` or `workgroup_size` replaced."""
        demand = {"vgpr": self.allocated_vgprs, "sgpr": self.allocated_sgprs, "lds": self.lds_bytes} | changes
        size = demand.get("workgroup_size", self.workgroup_size)
        allowed = self.allows(size) & ("workgroup_size" in changes or not self.has_wrong_shape)
        return model.solve(self.unit, demand["vgpr"], demand["sgpr"], demand["lds"], size, allowed)

    def unpadded(self) -> "Case":
        """Return the kernel as a new build would start from, with the same occupancy and limiter.

        Padding that only follows another limit would shrink with it, so registers count as used.
        Where padding itself costs waves, they count as allocated.
        """
        for vgprs in (self.vgprs, self.allocated_vgprs):
            for sgprs in (self.sgprs, self.allocated_sgprs):
                if (vgprs, sgprs) == (self.allocated_vgprs, self.allocated_sgprs):
                    return self
                bare = replace(self, allocated_vgprs=vgprs, allocated_sgprs=sgprs)
                if (bare.solved.groups, bare.limiter) == (self.solved.groups, self.limiter):
                    return bare
        return self

    def shares(self) -> dict[str, Share]:
        """Return how the unit's VGPRs, SGPRs (where they can run out) and LDS are spent."""
        unit, groups = self.unit, self.solved.groups

        def registers(file: int, cost_of: Any, used: int, allocated: int) -> Share:
            used = min(used, allocated)
            needed, cost = int(cost_of(unit, used)), int(cost_of(unit, allocated))
            return Share(file * unit.simds, groups * self.solved.waves_per_group, used, needed - used, cost - needed)

        shares = {"vgpr": registers(unit.vgpr_file, model.vgpr_cost, self.vgprs, self.allocated_vgprs)}
        if unit.sgpr_file:
            shares["sgpr"] = registers(unit.sgpr_file, model.sgpr_cost, self.sgprs, self.allocated_sgprs)
        rounding = model.lds_cost(unit, self.lds_bytes) - self.lds_bytes
        return shares | {"lds": Share(unit.lds_pool, groups, self.lds_bytes, rounding, 0)}

    def curves(self) -> dict[str, Curve]:
        """Vary each resource in turn, holding the others. Whatever takes a new build starts from `unpadded`."""
        unit, now, bare = self.unit, self.solved, self.unpadded()
        at = {"vgpr": bare.allocated_vgprs, "sgpr": bare.allocated_sgprs, "lds": self.lds_bytes}
        ranges = {
            "vgpr": (unit.max_vgprs, 4, now.vgpr_budget),
            "sgpr": (self.processor.max_sgprs, 4, now.sgpr_budget),
            "lds": (unit.max_lds, unit.lds_granule, now.lds_budget),
        }
        curves = {}
        for name, (most, step, budget) in ranges.items():
            x = np.append(np.arange(0, most, step), most)
            goal = budget if now.has_next and budget < at[name] else None
            curves[name] = Curve(x, bare.solve(**{name: x}).occupancy, at[name], goal)
        edges = [min(size, MAX_WORKGROUP_SIZE) for size in (self.max_size, self.required_size or 0)]
        x = np.unique([*range(0, MAX_WORKGROUP_SIZE + 1, self.wave_size), *edges])
        sizes = np.maximum(x, 1)
        vgprs = np.where(self.allows(sizes), self.allocated_vgprs, bare.allocated_vgprs)
        sgprs = np.where(self.allows(sizes), self.allocated_sgprs, bare.allocated_sgprs)
        any_size = model.solve(unit, vgprs, sgprs, self.lds_bytes, sizes)
        return curves | {"workgroup_size": Curve(x, any_size.occupancy, self.workgroup_size, None)}
