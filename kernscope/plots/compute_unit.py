"""One compute unit: the resident waves in their slots, beside the register files and the LDS."""

from collections import defaultdict
from itertools import product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from kernscope.analysis import findings, summary
from kernscope.analysis.case import Case, Row, Share, why_unknown
from kernscope.plots import style
from kernscope.text import clip, count

WORKGROUP_COLOURS = (style.ORANGE, style.SKY, style.GREEN, style.YELLOW, style.PURPLE, style.VERMILION)
_LOSSES = ("rounding", "padding")
# The axes are 100 wide. Each row is 1 high, and they count downwards.
_COLUMNS = {"slots": (0.0, 26.0), "vgpr": (28.0, 37.0), "sgpr": (67.0, 33.0)}  # left edge and width
_COLUMNS_WITHOUT_SGPRS = {"slots": (0.0, 52.0), "vgpr": (54.5, 45.5)}
_BAR, _HEADING = 0.84, 1.4
_FREE = (style.GREY, 0.18)
_INCHES_PER_ROW = 0.27
_BOX = np.array([Path.MOVETO, Path.LINETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY], Path.code_type)


def plot_compute_unit(row: Row, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw the waves that one CU (or WGP) holds, and what they take of its registers and LDS."""
    if why := why_unknown(row):
        return style.notice(style.axes(ax, 0.4, left=0.2, top=0.1, bottom=0.1), f"Occupancy is unknown: {why}.")
    case = Case.of(row)
    picture = ComputeUnit(ax, case, top=0.65)
    picture.update(case)
    style.title(picture.ax, clip(summary.kernel_title(row), 95), findings.occupancy_in_words(row))
    return picture.ax


class ComputeUnit:
    """The picture. Its frame depends on the processor, wave size and mode; `update` moves all the rest.

    Waves are dealt to the SIMDs in turn. The hardware may place them otherwise, but holds as many.
    """

    def __init__(self, ax: Axes | Figure | None, case: Case, *, top: float) -> None:
        self._unit = unit = case.unit
        self._lds_row = unit.simds + _HEADING
        rows = self._lds_row + 1 + _HEADING
        self.ax = ax = style.axes(ax, rows * _INCHES_PER_ROW, left=0.55, top=top, bottom=0.3, right=0.2)
        ax.set(xlim=(0, 100), ylim=(self._lds_row + 1, -_HEADING))
        ax.set_axis_off()
        self._columns = _COLUMNS if unit.sgpr_file else _COLUMNS_WITHOUT_SGPRS
        self._draw_frame(case)
        fills = {"rounding": (style.ink(), 0.85), "padding": (style.GREY, 0.65)}
        fills |= {colour: (colour, 1) for colour in WORKGROUP_COLOURS}
        self._fills = {name: self._add_boxes([], name, *fill) for name, fill in fills.items()}
        self._numbers = [
            ax.text(left + width / 2, y + 0.6, "", ha="center", fontsize=style.SMALL - 1, color=style.ON_FILL)
            for left, width, y in self._slots()
        ]
        self._totals = {
            name: ax.text(left, y - 0.2, "", fontsize=style.SMALL) for name, (left, y) in self._corners().items()
        }
        keys = {
            WORKGROUP_COLOURS[0]: "used, with a colour for each workgroup",
            "rounding": "lost to rounding"
            + (" (SGPRs also to the trap handler)" if unit.sgpr_file and unit.sgpr_trap else ""),
        }
        if any(share.padding for share in case.shares().values()):
            keys["padding"] = "padded by the compiler"
        handles = [Patch(facecolor=fills[name], label=words) for name, words in keys.items()]
        style.legend(ax, [*handles, Patch(facecolor=_FREE, label="free")], below=3)

    def update(self, case: Case) -> list[Artist]:
        """Show a case, and return the artists that moved."""
        unit, solved, shares = self._unit, case.solved, case.shares()
        groups = [wave // solved.waves_per_group for wave in range(solved.groups * solved.waves_per_group)]
        boxes: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
        for group, slot in zip(groups, self._slots(), strict=False):
            boxes[_colour(group)].append(slot)
        for name, share in shares.items():
            is_lds = name == "lds"
            left, width = (0, 100) if is_lds else self._columns[name]
            bars, first_row = (1, self._lds_row) if is_lds else (unit.simds, 0)
            scale = width * bars / share.capacity
            for holder in range(share.holders):
                x, y = left + holder // bars * share.cost * scale, first_row + holder % bars
                colour = _colour(holder if is_lds else groups[holder])
                for fill, amount in ((colour, share.used), ("rounding", share.rounding), ("padding", share.padding)):
                    if amount:
                        boxes[fill].append((x, amount * scale, y))
                        x += amount * scale
            self._totals[name].set_text(_totals(share))
        for name, patch in self._fills.items():
            patch.set_path(_path(boxes[name]))
        for wave, number in enumerate(self._numbers):
            number.set_text(str(groups[wave] + 1) if wave < len(groups) else "")
        self._totals["slots"].set_text(
            f"{len(groups)} used by {count(solved.groups, 'workgroup')}, {len(self._numbers) - len(groups)} free"
        )
        return [*self._fills.values(), *self._numbers, *self._totals.values()]

    def _slots(self) -> list[tuple[float, float, float]]:
        """Return each slot's left edge, width and row, in the order in which they fill."""
        pitch = self._columns["slots"][1] / self._unit.slots
        places = product(range(self._unit.slots), range(self._unit.simds))
        return [(slot * pitch, pitch - 0.35, simd) for slot, simd in places]

    def _corners(self) -> dict[str, tuple[float, float]]:
        return {name: (left, 0.0) for name, (left, _) in self._columns.items()} | {"lds": (0.0, self._lds_row)}

    def _draw_frame(self, case: Case) -> None:
        unit, ax = self._unit, self.ax
        files = [
            (*self._columns[name], simd) for name in self._columns if name != "slots" for simd in range(unit.simds)
        ]
        self._add_boxes([*self._slots(), *files, (0, 100, self._lds_row)], "free", *_FREE)
        headings = {
            "slots": f"Wave slots of one {case.unit_name}: {unit.simds} × {unit.slots}",
            "vgpr": f"VGPRs: {unit.simds} × {unit.vgpr_file:,}",
            "sgpr": f"SGPRs: {unit.simds} × {unit.sgpr_file:,}",
            "lds": f"LDS: {unit.lds_pool:,} bytes",
        }
        for name, (left, y) in self._corners().items():
            ax.text(left, y - 0.75, headings[name], fontsize=style.NORMAL, fontweight="bold")
        for simd in range(unit.simds):
            ax.text(-0.6, simd + 0.6, f"SIMD {simd}", ha="right", fontsize=style.SMALL)

    def _add_boxes(self, boxes: list[tuple[float, float, float]], name: str, colour: str, alpha: float) -> PathPatch:
        edge = (style.ON_FILL, 0.45) if name in WORKGROUP_COLOURS else "none"
        patch = PathPatch(_path(boxes), facecolor=(colour, alpha), edgecolor=edge, linewidth=0.4, label=f"_{name}")
        patch.set(clip_on=False, snap=False)
        self.ax.add_artist(patch)
        return patch


def _colour(group: int) -> str:
    return WORKGROUP_COLOURS[group % len(WORKGROUP_COLOURS)]


def _path(boxes: list[tuple[float, float, float]]) -> Path:
    """Join boxes, each a left edge, a width and a row, into one path: it is far quicker than a patch for each."""
    left, width, top = np.array(boxes, float).reshape(-1, 3).T[:, :, None]
    corners = np.stack([left + width * [0, 1, 1, 0, 0], top + _BAR * np.array([0, 0, 1, 1, 0])], axis=-1)
    return Path(corners.reshape(-1, 2), np.tile(_BOX, len(boxes)))


def _totals(share: Share) -> str:
    losses = [
        f"{getattr(share, name) * share.holders:,} {name}" for name in _LOSSES if getattr(share, name) * share.holders
    ]
    return ", ".join([f"{share.used * share.holders:,} used", *losses, f"{share.free:,} free"])
