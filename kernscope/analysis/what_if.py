"""A kernel's occupancy with other figures, another workgroup size, or on another GPU."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames, occupancy, summary
from kernscope.analysis.case import Case, Row, has_workgroups, records_sgprs
from kernscope.errors import UsageError
from kernscope.hardware import occupancy as model
from kernscope.hardware.processors import NAMEABLE_VGPRS, PROCESSORS, Processor
from kernscope.hardware.targets import find_processor
from kernscope.text import listing

USUAL_GPUS = ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1102", "gfx1201")
_INPUTS = (
    *("wave_size", "wgp_mode", "vgprs", "sgprs", "allocated_vgprs", "allocated_sgprs", "static_lds_bytes"),
    *("dynamic_lds_bytes", "workgroup_size", "required_workgroup_size", "max_workgroup_size"),
)


@dataclass(frozen=True)
class Figures:
    """All that decides occupancy, as the calculator's controls hold it. `lds_bytes` is the static part."""

    arch: str
    arch_vgprs: int
    agprs: int
    sgprs: int
    lds_bytes: int
    dynamic_lds_bytes: int
    workgroup_size: int
    wave_size: int
    wgp_mode: bool

    @classmethod
    def of(cls, row: Row) -> "Figures":
        """Take a kernel's figures, without padding that costs nothing."""
        case = Case.of(row).unpadded()
        dynamic = row["dynamic_lds_bytes"] or 0
        stated = cls(
            row["arch"],
            row.get("arch_vgprs") or 0,
            (row.get("agprs") or 0) if case.processor.agprs else 0,
            case.allocated_sgprs,
            case.lds_bytes - dynamic,
            dynamic,
            case.workgroup_size,
            case.wave_size,
            case.wgp_mode,
        )
        is_split = row.get("arch_vgprs") is not None and stated.vgprs == case.allocated_vgprs
        return stated if is_split and stated.is_nameable else stated.with_vgprs(case.allocated_vgprs)

    @property
    def processor(self) -> Processor:
        return PROCESSORS[self.arch]

    @property
    def hardware(self) -> tuple[str, int, bool]:
        """All that decides what a compute unit offers."""
        return self.arch, self.wave_size, self.wgp_mode

    @property
    def vgprs(self) -> int:
        """What a wave needs of the VGPR file, AGPRs included."""
        return int(model.total_vgprs(self.processor, self.arch_vgprs, self.agprs))

    @property
    def is_nameable(self) -> bool:
        """False if the total fits a shared file, but instructions cannot name so many of one kind."""
        is_shared = self.processor.agprs == "shared" and self.vgprs <= self.processor.max_vgprs
        return not is_shared or max(self.arch_vgprs, self.agprs) <= NAMEABLE_VGPRS

    def with_vgprs(self, total: int) -> "Figures":
        """Return figures with this total, keeping the AGPRs as far as it allows."""
        agprs = min(self.agprs, total)
        if self.processor.agprs != "shared" or (not agprs and total <= NAMEABLE_VGPRS):
            return replace(self, arch_vgprs=total, agprs=agprs)
        plain = max(model.round_down(total - agprs, 4), model.round_up(total - NAMEABLE_VGPRS, 4))
        plain = min(plain, NAMEABLE_VGPRS)
        return replace(self, arch_vgprs=plain, agprs=total - plain)

    def on(self, processor: Processor) -> "Figures":
        """Move to another processor. Without AGPRs, their values take VGPRs; a wave size stays if it was a choice."""
        if processor.name == self.arch:
            return self
        keeps_waves = len(self.processor.wave_sizes) > 1 and self.wave_size in processor.wave_sizes
        moved = replace(
            self,
            arch=processor.name,
            wave_size=self.wave_size if keeps_waves else processor.wave_sizes[0],
            wgp_mode=self.wgp_mode or not processor.has_wgp,
        )
        if not processor.agprs:
            return replace(moved, arch_vgprs=self.arch_vgprs + self.agprs, agprs=0)
        if self.arch_vgprs > NAMEABLE_VGPRS:
            return replace(moved, arch_vgprs=NAMEABLE_VGPRS, agprs=self.agprs + self.arch_vgprs - NAMEABLE_VGPRS)
        return moved if moved.is_nameable else moved.with_vgprs(moved.vgprs)

    def check(self) -> None:
        """Refuse what the GPU does not have. Too much of what it has is only a kernel that cannot launch."""
        processor = self.processor
        if self.wave_size not in processor.wave_sizes:
            sizes = listing([str(size) for size in processor.wave_sizes])
            raise UsageError(f"{self.arch} has no wave size {self.wave_size}, only {sizes}.")
        if self.agprs and not processor.agprs:
            raise UsageError(f"{self.arch} has no AGPRs.")
        if not (self.wgp_mode or processor.has_wgp):
            raise UsageError(f"{self.arch} has no choice of CU and WGP mode.")
        if not self.is_nameable:
            raise UsageError(
                f"{self.arch} has at most {NAMEABLE_VGPRS} VGPRs and as many AGPRs. Give a total as vgprs."
            )

    def inputs(self) -> dict[str, Any]:
        """Return the columns of `kernels` that these figures stand for."""
        stated = {name: value for name, value in vars(self).items() if name != "lds_bytes"}
        lds = {"static_lds_bytes": self.lds_bytes, "lds_bytes": self.lds_bytes + self.dynamic_lds_bytes}
        return stated | lds | {"vgprs": self.vgprs}


def launch_rules(row: Row) -> dict[str, Any]:
    """Return the columns that say which workgroup sizes a kernel allows."""
    return {name: row[name] for name in ("max_workgroup_size", "required_workgroup_size", "stage")}


def evaluate(inputs: Sequence[Row]) -> list[dict[str, Any]]:
    """Complete rows with the code that fills `kernels`. Any column that is not given is unknown."""
    table = {name: frames.column([row.get(name) for row in inputs], columns.INT) for name in _INPUTS}
    table["arch"] = frames.texts([row["arch"] for row in inputs])
    if any(row.get("stage") for row in inputs):
        table["stage"] = frames.texts([row.get("stage") for row in inputs])
    results = {name: column.tolist() for name, column in occupancy.evaluate(table).items()}
    return [
        defaultdict(lambda: None, {**row, **{name: cells[i] for name, cells in results.items() if pd.notna(cells[i])}})
        for i, row in enumerate(inputs)
    ]


def best_workgroup_sizes(row: Row) -> pd.DataFrame:
    """Rank the sizes that a kernel allows, as it is built and with the LDS that it has.

    More waves rank first, then fewer idle lanes. Sizes that tie share a rank, and the smaller is listed first.

    Examples
    --------
    >>> import kernscope as ks
    >>> sizes = ks.example("limiters").kernel("embedding_lookup", arch="gfx942").best_workgroup_sizes()
    >>> sizes.query("rank == 1")["workgroup_size"].tolist()
    [64, 128, 256, 512]
    """
    case = Case.of(row)
    sizes = case.sizes() if has_workgroups(row) else np.array([case.workgroup_size])
    solved = case.solve(workgroup_size=sizes)
    table = pd.DataFrame(
        {
            "workgroup_size": sizes,
            "occupancy": solved.occupancy,
            "limiter": frames.coded(solved.limiter, model.LIMITERS),
            "workgroups": solved.groups,
            "waves_in_each": solved.waves_per_group,
            "idle_lanes": solved.waves_per_group * case.wave_size - sizes,
            "is_current": sizes == case.workgroup_size,
        }
    ).sort_values(["occupancy", "idle_lanes", "workgroup_size"], ascending=[False, True, True], ignore_index=True)
    table.insert(0, "rank", (~table.duplicated(["occupancy", "idle_lanes"])).cumsum())
    return table


def across_gpus(row: Row, gpus: Iterable[str] | None = None) -> pd.DataFrame:
    """Return what a kernel's registers, LDS and workgroup size would give on other GPUs, with one row for each.

    A build for another GPU would use other registers: this shows the hardware's part alone.

    Examples
    --------
    >>> import kernscope as ks
    >>> kernel = ks.example("limiters").kernel("histogram", arch="gfx942")
    >>> kernel.across_gpus(["MI300X", "MI355X"])["occupancy"].tolist()
    [2.0, 4.0]
    """
    figures = Figures.of(row)
    if gpus is None:
        gpus = summary.in_order(list({*USUAL_GPUS, figures.arch}))
    names = [gpus] if isinstance(gpus, str) else list(gpus)
    if not names:
        raise UsageError("Name at least one GPU, or none for the usual ones.")
    moved = [figures.on(find_processor(name)) for name in names]
    if not has_workgroups(row) and figures.workgroup_size == figures.wave_size:
        moved = [replace(each, workgroup_size=each.wave_size) for each in moved]
    unknown = {} if records_sgprs(row) else {"sgprs": None}
    rows = evaluate([each.inputs() | launch_rules(row) | unknown for each in moved])

    def column(name: str) -> Any:
        return pd.array([each[name] for each in rows], columns.KERNELS[name].dtype)

    lanes = np.array([each.wave_size * each.processor.simds_per_cu for each in moved])
    fill = np.array([each.workgroup_size / model.round_up(each.workgroup_size, each.wave_size) for each in moved])
    return pd.DataFrame(
        {
            "arch": [each.arch for each in moved],
            "family": [each.processor.family for each in moved],
            **{name: column(name) for name in ("occupancy", "max_occupancy", "limiter", "wave_size", "vgprs")},
            "threads_per_cu": (column("occupancy") * lanes * fill).round(1),
        },
        index=pd.Index(names, name="gpu"),
    )
