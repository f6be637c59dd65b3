"""Step charts of one kernel's occupancy against each resource."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from kernscope.analysis import findings, summary
from kernscope.analysis.case import RESOURCES, Case, Curve, Row, why_unknown
from kernscope.errors import UsageError
from kernscope.hardware.processors import KIB
from kernscope.plots import style
from kernscope.text import clip, count

_AXIS_LABELS = {
    "vgpr": "VGPRs per lane",
    "sgpr": "SGPRs per wave",
    "lds": "LDS per workgroup (KiB)",
    "workgroup_size": "Threads per workgroup",
}
START_COLOUR = style.ORANGE
_CHARACTER = 0.034  # the width of one in a note, as a share of a chart's


def plot_occupancy(row: Row, *, ax: Axes | Figure | Sequence[Axes] | None = None, title: bool = True) -> np.ndarray:
    """Draw waves against VGPRs, SGPRs, LDS and workgroup size. `ax` is four axes, or one to divide."""
    why = why_unknown(row)
    panels = four_panels(ax, height=0.4 if why else 1.9, top=0.85 if title else 0.3)
    if title:
        style.title(
            panels[0], clip(summary.kernel_title(row), 95), "" if why else findings.occupancy_in_words(row), above=24
        )
    if why:
        for panel in panels:
            panel.set_axis_off()
        style.notice(panels[0], f"Occupancy is unknown: {why}.")
    else:
        case = Case.of(row)
        StepCharts(panels, case).update(case)
    return panels


def four_panels(ax: Axes | Figure | Sequence[Axes] | None, *, height: float, top: float) -> np.ndarray:
    """Return four axes side by side."""
    if not (ax is None or isinstance(ax, Axes | Figure)):
        if np.size(ax) != len(RESOURCES):  # type: ignore[arg-type]
            raise UsageError("ax is four axes, or one that is then divided.")
        return np.ravel(np.array(ax, object))
    whole = style.axes(ax, height, left=0.55, top=top, bottom=0.5, right=0.2)
    if (place := whole.get_subplotspec()) is None:
        whole.set_axis_off()
        return np.array([whole.inset_axes((i * 0.26, 0, 0.22, 1)) for i in range(4)], object)
    grid = place.subgridspec(1, 4, wspace=0.16)
    whole.set_subplotspec(grid[0])
    return np.array([whole, *(whole.figure.add_subplot(grid[i]) for i in range(1, 4))], object)


class StepCharts:
    """The four charts. The frames depend on the processor; `update` moves all the rest."""

    def __init__(self, panels: Sequence[Axes] | np.ndarray, case: Case) -> None:
        self._charts = {
            name: _Chart(ax, name, curve, case) for ax, (name, curve) in zip(panels, case.curves().items(), strict=True)
        }
        panels[0].set_ylabel("Waves per SIMD", fontsize=style.NORMAL)

    def mark_start(self, start: Case, *, with_height: bool) -> None:
        """Mark where a kernel began: its figures and, `with_height`, its occupancy."""
        for name, curve in start.curves().items():
            self._charts[name].mark(curve.at, start.solved.occupancy if with_height else 0)

    def update(self, case: Case) -> list[Artist]:
        """Show a case, and return the artists that moved."""
        curves = case.curves()
        to_cut = [name for name, curve in curves.items() if curve.goal is not None]
        return [artist for name, curve in curves.items() for artist in self._charts[name].update(curve, case, to_cut)]


class _Chart:
    def __init__(self, ax: Axes, resource: str, curve: Curve, case: Case) -> None:
        self._ax, self._resource = ax, resource
        self._scale = KIB if resource == "lds" else 1
        slots, self._right = case.processor.slots, curve.x[-1] / self._scale
        style.tidy(ax)
        step = 2 ** np.ceil(np.log2(self._right / 5))
        ax.set(xlim=(0, self._right * 1.02), ylim=(0, slots * 1.2), xticks=np.arange(0, self._right + 1, step))
        ax.set_yticks(range(0, slots + 1, 2 if slots <= 10 else 4))
        ax.set_xlabel(_AXIS_LABELS[resource], fontsize=style.NORMAL)
        ax.spines["left"].set_bounds(0, slots)
        ax.grid(axis="y", color=style.GREY, alpha=0.2, linewidth=0.6)
        self._area = Polygon([(0, 0)], linewidth=0)
        ax.add_patch(self._area)
        (self._line,) = ax.plot([], [], drawstyle="steps-pre", solid_capstyle="butt", label="_allowed")
        (self._barred,) = ax.plot([], [], ":", drawstyle="steps-pre", color=style.GREY, linewidth=1, label="_barred")
        (self._goal,) = ax.plot([], [], "o", markersize=6, markerfacecolor="none", color=style.ink(), label="_goal")
        (self._dot,) = ax.plot([], [], "o", markersize=7, color=style.ink(), zorder=5, label="_kernel")
        self._goal.set_clip_on(False)
        self._dot.set_clip_on(False)
        self._note = ax.text(0, 0, "", fontsize=style.SMALL)
        self._heading = ax.text(0, 1.03, "", transform=ax.transAxes, fontsize=style.NORMAL)

    def mark(self, at: int, height: float) -> None:
        self._ax.plot(self._place(at), height, "D", markersize=9, color=START_COLOUR, clip_on=False, label="_start")

    def update(self, curve: Curve, case: Case, to_cut: list[str]) -> list[Artist]:
        binds = case.limiter == self._resource
        colour = style.LIMITER_COLOURS[self._resource] if binds else style.GREY
        x, y = curve.x / self._scale, curve.y
        allowed = self._allowed(curve, case)
        is_barred = len(x[allowed]) < len(x)
        self._line.set(data=(x[allowed], y[allowed]), color=colour, linewidth=2.2 if binds else 1.3)
        self._barred.set_data((x, y) if is_barred else ([], []))
        outline = np.vstack([(x[allowed][0], 0), self._line.get_path().vertices, (x[allowed][-1], 0)])
        self._area.set(xy=outline, facecolor=colour, alpha=0.25 if binds else 0.08)
        self._dot.set_data([self._place(curve.at)], [case.solved.occupancy])
        self._heading.set_text(self._describe(curve) + (": the limiter" if binds else ""))
        self._heading.set_fontweight("bold" if binds else "normal")
        self._annotate(curve, case, to_cut, is_barred)
        return [self._area, self._barred, self._line, self._goal, self._dot, self._note, self._heading]

    def _place(self, amount: int) -> float:
        return min(amount / self._scale, self._right)

    def _allowed(self, curve: Curve, case: Case) -> slice:
        """Return the part of the curve that needs no other launch bound, with each of its steps whole."""
        if self._resource != "workgroup_size":
            return slice(None)
        last = min(int(np.searchsorted(curve.x, case.required_size or case.max_size)), len(curve.x) - 1)
        return slice(last if case.required_size else 0, last + 1)

    def _describe(self, curve: Curve) -> str:
        if self._resource == "lds":
            return f"{curve.at:,} B of LDS" if curve.at else "No LDS"
        noun = {"vgpr": "VGPR", "sgpr": "SGPR", "workgroup_size": "thread"}[self._resource]
        return count(curve.at, noun)

    def _annotate(self, curve: Curve, case: Case, to_cut: list[str], is_barred: bool) -> None:
        top = case.processor.slots
        words, x, y = "", self._right, top
        self._goal.set_data([], [])
        if curve.goal is not None:
            goal, reached = self._place(curve.goal), case.solved.next_occupancy
            self._goal.set_data([goal], [reached])
            used = {"vgpr": case.vgprs, "sgpr": case.sgprs}.get(self._resource, curve.at)
            suffix = " B" if self._resource == "lds" else ""
            cut = f"−{used - curve.goal:,}{suffix}" if used > curve.goal else f"unpadded ({used} used)"
            if others := [RESOURCES[name] for name in to_cut if name != self._resource]:  # a tie: all must give
                cut += f" (and {others[0] if len(others) == 1 else 'more'})"
            words = f"{cut} → {count(reached, 'wave')}"
            if goal + len(words) * _CHARACTER * self._right < self._right:  # beside the goal, or else above it all
                x, y = goal + self._right * 0.04, reached
        elif is_barred:
            words = f"dotted: needs a new {'required size' if case.required_size else 'launch bound'}"
        elif self._resource == "sgpr" and not case.processor.sgpr_file:
            words = f"never a limit on {case.processor.name}"
        self._note.set_text(words)
        self._note.set_position((x, y + top * 0.055))
        self._note.set_horizontalalignment("left" if x < self._right else "right")
