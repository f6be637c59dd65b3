"""Work out the figures of `kernels` for each profile, a column at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Raw

from kernscope import columns
from kernscope.analysis import frames, launches, occupancy, segment
from kernscope.analysis.profiles import Profiles
from kernscope.containers.walk import READ_ERRORS, cause
from kernscope.formats import descriptor
from kernscope.formats.descriptor import FIELD
from kernscope.formats.records import Arg, Extra, decode_args
from kernscope.hardware.occupancy import SGPR_STEP
from kernscope.hardware.processors import PROCESSORS, Processor


class ProfileTable:
    """The columns, the layouts behind them, and the faults found on the way. A row is a profile."""

    def __init__(self, profiles: Profiles, arch: pd.Categorical) -> None:
        self.faults: dict[int, list[str]] = {}
        self._layout_of = profiles.layout_of[profiles.examples].astype(np.int64)
        self._text: dict[str, Any] = {"arch": arch}
        # Figures are plain arrays until the end, with -1 for unknown.
        self._figures = profiles.figures
        self._add_sizes(profiles.shapes, profiles.required_sizes)
        self._add_extras([(row, fields.extra) for row, fields in profiles.unusual.items() if fields.extra])
        self._add_layouts(profiles.layouts)
        self._add_allocations(profiles.descriptors.sizes, profiles.descriptors.records)
        self.columns = self._assemble()

    def _add_sizes(self, shape_of: np.ndarray, shapes: list[tuple[int, ...] | None]) -> None:
        usable = [shape if shape and 0 < math.prod(shape) < 1 << 32 else None for shape in shapes]
        self._figures["required_workgroup_size"] = np.array([math.prod(s) if s else -1 for s in usable])[shape_of]
        if any(shapes):
            spelled = [launches.shape_of(shape) if shape else None for shape in usable]
            self._text["required_workgroup_shape"] = frames.texts(spelled, shape_of)
        self._figures["max_workgroup_size"][self._figures["max_workgroup_size"] == 0] = -1

    def _add_extras(self, extras: list[tuple[int, Extra]]) -> None:
        count = len(self._layout_of)
        for name in Extra.__struct_fields__:
            stated = [(i, value) for i, extra in extras if (value := getattr(extra, name)) is not None]
            if name == "stage":
                stage_of = _scatter(count, [(row, number) for number, (row, _) in enumerate(stated)])
                self._text[name] = frames.texts([*(stage for _, stage in stated), None], stage_of)  # -1 takes the last
            elif stated or name not in columns.KERNELS or not columns.KERNELS[name].optional:
                self._figures[name] = _scatter(count, stated)

    def _add_layouts(self, raws: list[Raw]) -> None:
        self.layouts: list[tuple[Arg, ...] | None] = []
        for index, raw in enumerate(raws):
            try:
                self.layouts.append(decode_args(raw))
            except READ_ERRORS as error:
                self.layouts.append(None)
                message = f"its arguments cannot be read: {cause(error)}"
                self._fault(self._layout_of == index, lambda row, message=message: message)  # type: ignore[misc]
        kind_of, keys = pd.factorize(self._layout_of << 33 | self._figures["kernarg_bytes"] + 1)
        totals = [segment.totals(self.layouts[key >> 33], key % (1 << 33) - 1) for key in keys.tolist()]
        for name in ("explicit_args", "hidden_bytes", "padding_bytes", "uses_dynamic_lds"):
            values = np.array([-1 if (value := getattr(t, name)) is None else value for t in totals], np.int64)
            self._figures[name] = np.maximum(values[kind_of], self._figures.get(name, -1))
        self._text["layout_id"] = frames.texts([total.layout_id for total in totals], kind_of)
        self._fault(
            np.array([bool(t.fault) for t in totals], bool)[kind_of], lambda row: str(totals[kind_of[row]].fault)
        )

    def _each(self, figure: Callable[[Processor], Any], unknown: Any = False) -> np.ndarray:
        """Return a figure of each row's processor."""
        arch = self._text["arch"]
        values = [figure(PROCESSORS[name]) if name in PROCESSORS else unknown for name in arch.categories]
        return np.array([*values, unknown])[arch.codes]

    def _add_allocations(self, lengths: np.ndarray, records: np.ndarray) -> None:
        """Take what the hardware is told from the descriptor, and hold the metadata against it."""
        figures = self._figures
        described = (lengths > 0) & self._each(lambda p: True)
        is_modern = lengths == descriptor.SIZE

        def field(name: str) -> np.ndarray:
            return FIELD[name].of_each(records)

        only_size = self._each(lambda p: p.wave_sizes[0] if len(p.wave_sizes) == 1 else -1, -1)
        told_size = np.where(only_size > 0, only_size, np.where(described, 64 >> field("enable_wavefront_size32"), -1))
        stated_size = figures["wave_size"]
        self._fault(
            (stated_size > 0) & (told_size > 0) & (stated_size != told_size),
            lambda row: f"the metadata says wave size {stated_size[row]}, but it will run with {told_size[row]}",
        )
        figures["wave_size"] = np.where(told_size > 0, told_size, stated_size)
        has_wgp = self._each(lambda p: p.has_wgp, True)
        figures["wgp_mode"] = np.where(has_wgp, np.where(described, field("wgp_mode"), figures["wgp_mode"]), -1)

        step = np.where(
            figures["wave_size"] == 32,
            self._each(lambda p: p.wave32.step if p.wave32 else 0, 0),
            self._each(lambda p: p.wave64.step if p.wave64 else 0, 0),
        )
        blocks = {
            "vgprs": (described, (field("granulated_workitem_vgpr_count") + 1) * step),
            "sgprs": (
                described & self._each(lambda p: p.sgpr_file > 0),
                (field("granulated_wavefront_sgpr_count") + 1) * SGPR_STEP,
            ),
        }
        for name, (applies, told) in blocks.items():
            figures[f"allocated_{name}"] = np.where(applies, told, figures[f"allocated_{name}"])
            self._contradict(applies & (figures[name] > told), f"{name[:4].upper()}s", figures[name], told)

        lds, scratch = field("group_segment_fixed_size"), field("private_segment_fixed_size")
        other_lds = is_modern & (figures["static_lds_bytes"] >= 0) & (figures["static_lds_bytes"] != lds)
        other_scratch = is_modern & (figures["scratch_bytes"] >= 0) & (figures["scratch_bytes"] != scratch)
        self._contradict(other_lds, "bytes of LDS", figures["static_lds_bytes"], lds)
        self._contradict(other_scratch, "bytes of scratch", figures["scratch_bytes"], scratch)
        if other_lds.any():
            figures["allocated_lds_bytes"] = np.where(other_lds, lds, figures.get("allocated_lds_bytes", -1))
        self._add_arch_vgprs(np.where(is_modern, (field("accum_offset") + 1) * 4, -1))

    def _add_arch_vgprs(self, first_agpr: np.ndarray) -> None:
        total, agprs, stated = (self._figures[name] for name in ("vgprs", "agprs", "arch_vgprs"))
        layout = self._each(lambda p: {None: 0, "separate": 1, "shared": 2}[p.agprs], -1)
        self._figures["arch_vgprs"] = np.select(
            [
                stated >= 0,
                total < 0,
                (layout == 0) | (agprs == 0),
                (layout == 1) & (agprs > 0) & (total > agprs),
                layout != 2,
                agprs > 0,
            ],
            [stated, -1, total, total, -1, total - agprs],
            np.minimum(total, first_agpr),
        )

    def _contradict(self, rows: np.ndarray, what: str, stated: np.ndarray, told: np.ndarray) -> None:
        self._fault(
            rows, lambda row: f"the metadata says {stated[row]:,} {what}, but the descriptor allocates {told[row]:,}"
        )

    def _fault(self, rows: np.ndarray, message: Callable[[int], str]) -> None:
        for row in np.flatnonzero(rows).tolist():
            self.faults.setdefault(row, []).append(message(row))

    def _assemble(self) -> dict[str, Any]:
        launch_size = self._figures.pop("launch_size")
        data = dict(self._text)
        for name, values in self._figures.items():
            data[name] = (
                frames.flags(values) if columns.KERNELS[name].dtype == columns.BOOL else frames.integers(values)
            )
        data |= launches.choose_sizes(data, launch_size) | {"lds_bytes": occupancy.total_lds(data)}
        return data | occupancy.evaluate(data)


def _scatter(count: int, stated: list[tuple[int, Any]]) -> np.ndarray:
    values = np.full(count, -1, np.int64)
    for row, value in stated:
        values[row] = value if 0 <= value < 1 << 32 else -1
    return values
