"""Join a profiler's trace with the kernels: where the time went, and the occupancy of each real launch."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames, grid, launches, trace_files, trace_names
from kernscope.analysis.frames import numbers
from kernscope.analysis.summary import in_order
from kernscope.analysis.trace_files import LDS_BLOCK, SHAPE
from kernscope.errors import UsageError
from kernscope.hardware import runtime
from kernscope.hardware.occupancy import round_up
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE
from kernscope.text import count, listing

MATCHES = ("one", "differs", "several", "none")
KERNEL_KEYS = ("name", "traced_name", "kernel", "match", "workgroup_size", "occupancy", "limiter")
# Copies of a kernel in several code objects count as one kernel if they agree in these.
_ALIKE = (
    *("symbol", "arch", "vgprs", "sgprs", "allocated_vgprs", "allocated_sgprs", "static_lds_bytes"),
    *("dynamic_lds_bytes", "scratch_bytes", "vgpr_spills", "sgpr_spills", "wave_size", "wgp_mode"),
    *("max_workgroup_size", "required_workgroup_size"),
)
_FRONT = (
    *("name", "calls", "total_ns", "share", "mean_ns", "match", "occupancy", "limiter", "workgroup_size"),
    *("workgroups", "rounds", "last_round_fill"),
)


class _Launch(NamedTuple):
    """What a trace says about a call, apart from its grid. Unknown figures are -1."""

    traced_name: str
    symbol: str | None
    gpu: str | None
    workgroup_size: int
    lds: int
    lds_block: int
    static_lds: int
    static_block: int
    vgprs: int
    agprs: int


class _Match(NamedTuple):
    match: str
    name: str
    position: int = -1
    dynamic_lds: int = -1
    note: str | None = None


def join(kernels: pd.DataFrame, path: str | os.PathLike[str], gpu: str | None = None) -> pd.DataFrame:
    """Return a row for each kernel and launch shape in a trace, the longest first."""
    launches = _name_gpus(trace_files.read(path), gpu, path)
    sizes, threads = (np.maximum([numbers(launches[name], 1) for name in names], 1) for names in (SHAPE[:3], SHAPE[3:]))
    launches["workgroup_size"] = np.minimum(sizes, 1 << 16).prod(axis=0).clip(max=(1 << 32) - 1)
    launches["workgroups"] = frames.integers((-(-threads // sizes)).prod(axis=0))

    kinds = launches.groupby(list(_Launch._fields), observed=True, dropna=False, sort=False).ngroup().to_numpy()
    _, first, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
    distinct = list(_each_launch(launches.iloc[first]))
    matches = list(map(_Matcher(kernels), distinct))
    # Launches that differ only in what tells nothing new, such as the copy of a kernel that ran, become one row.
    same, _ = frames.factorize((*launch[:4], match) for launch, match in zip(distinct, matches, strict=True))
    launches["kind"] = np.unique(same, return_index=True)[1][same][kind_of]
    totals = trace_files.total(launches, ["kind", *SHAPE, "compute_units", "workgroup_size", "workgroups"])
    totals = totals.sort_values(["total_ns", "calls"], ascending=False, kind="stable", ignore_index=True)
    return _assemble(kernels, totals, distinct, matches)


def _name_gpus(launches: pd.DataFrame, gpu: str | None, path: object) -> pd.DataFrame:
    """Settle each call's GPU. What the trace records stands; `gpu` adds what it leaves open."""
    recorded = launches["gpu"].array
    archs = [_known_arch(name) for name in recorded.categories] + [None]
    if gpu is None:
        return launches.assign(gpu=frames.texts(archs, recorded.codes))
    arch = runtime.device(gpu).arch
    is_named = np.array([name in (None, arch) for name in archs])[recorded.codes]
    if len(launches) and not is_named.any():
        raise UsageError(f"{path} was recorded on {listing(sorted(set(filter(None, archs))))}, not on {gpu}.")
    units = numbers(launches["compute_units"])
    return launches.assign(
        gpu=frames.texts([gpu if name in (None, arch) else name for name in archs], recorded.codes),
        compute_units=frames.integers(np.where(is_named & (units <= 0), grid.compute_units_of(gpu) or -1, units)),
    )


def _known_arch(name: Any) -> str | None:
    try:
        return runtime.device(name).arch
    except UsageError:
        return None


def _each_launch(launches: pd.DataFrame) -> Iterator[_Launch]:
    names, symbols, gpus = ([None if pd.isna(v) else str(v) for v in launches[name]] for name in _Launch._fields[:3])
    figures = (numbers(launches[name]).tolist() for name in _Launch._fields[3:])
    return map(
        _Launch, (name or symbol or "" for name, symbol in zip(names, symbols, strict=True)), symbols, gpus, *figures
    )


class _Matcher:
    """Narrows a name down to one kernel: by the GPU, then by the figures that the trace records."""

    def __init__(self, kernels: pd.DataFrame) -> None:
        self._kernels, self._names = kernels, trace_names.Names(kernels)
        self._suitability = cache(lambda gpu: grid.suitability(kernels["target"], gpu))
        self._figures: Callable[[str], np.ndarray] = cache(
            lambda name: kernels[name].array.codes if name in ("symbol", "arch", "name") else numbers(kernels[name])
        )

    def __call__(self, launch: _Launch) -> _Match:
        rows = self._names.find(launch.traced_name, launch.symbol)
        if not len(rows):
            return _Match("none", trace_names.base_name(launch.traced_name), note="No kernel here has this name.")
        if launch.gpu:
            ranks = self._suitability(launch.gpu)[rows]
            if (ranks >= 0).any():
                rows = rows[ranks == ranks[ranks >= 0].min()]
            elif (self._figures("arch")[rows] < 0).any():
                rows = rows[self._figures("arch")[rows] < 0]
            else:
                note = f"Built only for {self._listed('target', rows)}, not for {launch.gpu}."
                return _Match("none", self._name(rows, launch), note=note)
        if len(set(self._figures("arch")[rows].tolist())) > 1:
            note = f"Built for {self._listed('arch', rows)}: say with gpu= which one ran."
            return _Match("several", self._name(rows, launch), note=note)

        conflicts = self._conflicts(rows, launch)
        fits = ~np.any(list(conflicts.values()), axis=0)
        if fits.any():
            rows = self._likeliest(rows[fits], launch)
        different = (
            1 if len(rows) == 1 else len(set(zip(*(self._figures(n)[rows].tolist() for n in _ALIKE), strict=True)))
        )
        if different > 1:
            note = f"{count(different, 'different kernel')} could be meant: rows {listing(self._labels(rows), 6)}."
            return _Match("several", self._name(rows, launch), note=note)
        found = _Match("one", self._name(rows, launch), int(rows[0]), self._dynamic_lds(rows[0], launch))
        if fits.any():
            return found
        what = listing([name for name, where in conflicts.items() if where[0]])
        return found._replace(match="differs", note=f"The trace's {what} cannot be this build's.")

    def _conflicts(self, rows: np.ndarray, launch: _Launch) -> dict[str, np.ndarray]:
        """Return which rows cannot have made this launch, by cause."""
        static, largest, required = (
            self._figures(name)[rows] for name in ("static_lds_bytes", "max_workgroup_size", "required_workgroup_size")
        )
        size, most = launch.workgroup_size, max(launch.lds, launch.lds_block, launch.static_block)
        other_static = (launch.static_lds >= 0) & (static >= 0) & (static != launch.static_lds)
        return {
            "LDS": other_static | ((most >= 0) & (static > most)),
            "workgroup size": (size > np.where(largest > 0, largest, MAX_WORKGROUP_SIZE))
            | ((required > 0) & (required != size)),
        }

    def _likeliest(self, rows: np.ndarray, launch: _Launch) -> np.ndarray:
        """Prefer rows that agree with the trace. Its register counts are wrong in some releases, so never insist."""
        if len(rows) == 1:
            return rows
        static, dynamic, vgprs = (
            self._figures(name)[rows] for name in ("static_lds_bytes", "dynamic_lds_bytes", "allocated_vgprs")
        )
        lds = static + np.maximum(dynamic, 0)
        keep = np.ones(len(rows), bool)
        for agrees in (
            round_up(static, LDS_BLOCK) == launch.static_block,
            (vgprs > 0)
            & ((vgprs == launch.vgprs + max(launch.agprs, 0)) | ((vgprs == launch.vgprs) & (vgprs == launch.agprs))),
            (dynamic < 0) | (lds == launch.lds) | (round_up(lds, LDS_BLOCK) == launch.lds_block),
        ):
            if (keep & agrees).any():
                keep &= agrees
        return rows[keep]

    def _dynamic_lds(self, row: int, launch: _Launch) -> int:
        """Return the launch's dynamic LDS. Where the trace does not tell, or only roughly, the library's stands."""
        known = int(self._figures("dynamic_lds_bytes")[row])
        static = max(int(self._figures("static_lds_bytes")[row]), 0)
        if launch.lds >= 0:
            return max(launch.lds - (static if launch.static_lds < 0 else launch.static_lds), 0)
        if launch.lds_block == round_up(static + max(known, 0), LDS_BLOCK):
            return max(known, 0)
        block = max(launch.lds_block, launch.static_block)
        if block > round_up(static, LDS_BLOCK):
            return block - static
        return 0 if launch.lds_block >= 0 else known

    def _name(self, rows: np.ndarray, launch: _Launch) -> str:
        codes = self._figures("name")[rows]
        if (codes == codes[0]).all():
            return str(self._kernels["name"].array[rows[0]])
        return trace_names.base_name(launch.traced_name)

    def _listed(self, column: str, rows: np.ndarray) -> str:
        return listing(in_order([str(name) for name in self._kernels[column].array[rows].dropna().unique()]))

    def _labels(self, rows: np.ndarray) -> list[str]:
        return [str(label) for label in self._kernels.index[rows]]


def _assemble(
    kernels: pd.DataFrame, totals: pd.DataFrame, distinct: list[_Launch], matches: list[_Match]
) -> pd.DataFrame:
    """Work the kernels' columns out once for each kind of launch, and spread them over the grids."""
    positions = np.array([match.position for match in matches], np.intp)
    found = np.flatnonzero(positions >= 0)
    own = kernels.drop(columns=[*columns.TRACE, *launches.GRID_COLUMNS], errors="ignore").iloc[positions[found]]
    own = own.rename_axis("kernel").reset_index().set_axis(found).astype({"kernel": "Int64", "code_object": "Int64"})
    archs = zip(own["arch"], (distinct[index].gpu for index in found), strict=True)
    own["arch"] = frames.texts([None if pd.isna(arch) else _known_arch(gpu) or arch for arch, gpu in archs])
    own["dynamic_lds_bytes"] = frames.integers(np.array([matches[index].dynamic_lds for index in found], np.int64))
    own = launches.launch(own, np.array([distinct[index].workgroup_size for index in found], np.int64))

    kind, time = totals["kind"].to_numpy(np.intp), totals["total_ns"]
    table = frames.without_unused_categories(own).reindex(kind).reset_index(drop=True)
    table = table.assign(
        **totals.drop(columns="kind").astype("Int64"),
        share=(time / (time.sum() or np.nan)).astype("Float64"),
        mean_ns=(time / totals["calls"]).astype("Float64"),
        name=frames.texts([match.name for match in matches], kind),
        match=frames.coded(np.array([MATCHES.index(match.match) for match in matches], np.intp)[kind], MATCHES),
        note=frames.texts([match.note for match in matches], kind),
        traced_name=frames.texts([launch.traced_name for launch in distinct], kind),
    )
    table = table.assign(**grid.rounds(table))
    return table[[*_FRONT, *(name for name in table if name not in _FRONT)]]


def by_occupancy(trace: pd.DataFrame) -> pd.DataFrame:
    """Total a joined trace over each kernel's grids, the longest first. The grid's figures are its longest one's."""
    ordered = trace.sort_values("total_ns", ascending=False, kind="stable")
    groups = ordered.groupby(list(KERNEL_KEYS), observed=True, dropna=False, sort=False)
    totals = {name: groups[name].transform("sum") for name in ("calls", "total_ns", "share")}
    merged = ordered.assign(shapes=groups["calls"].transform("size"), **totals)[groups.cumcount() == 0]
    return merged.sort_values("total_ns", ascending=False, kind="stable", ignore_index=True)
