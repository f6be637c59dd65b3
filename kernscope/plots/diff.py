"""A diff in pictures: what each figure helped and hurt, and one figure's old values against its new ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from kernscope.analysis import changes, diff_summary
from kernscope.analysis.case import Row
from kernscope.columns import BOOL, KERNELS, axis_label
from kernscope.errors import UsageError, suggestion
from kernscope.plots import style
from kernscope.plots.occupancy import plot_occupancy
from kernscope.text import clip, count, listing, show

_LOOKS = {"same": (style.GREY, "o"), "helped": (style.SKY, "s"), "hurt": (style.VERMILION, "D")}
_LABELLED = 3


def plot_totals(table: pd.DataFrame, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a row for each figure: the kernels that it helped to the left, and those that it hurt to the right."""
    totals = diff_summary.totals(table)
    ax = style.axes(ax, max(len(totals), 1) * 0.3, left=1.45, top=0.85, bottom=0.15, right=2.8)
    style.title(ax, "Kernels helped and hurt, by figure", diff_summary.verdict(table), above=22)
    if totals.empty:
        return style.notice(ax, "There are no pairs with figures to compare.")
    rows, widest = np.arange(len(totals)), max(totals[["helped", "hurt"]].max(axis=None), 1)
    for status, sign, heading in (("helped", -1, "← helped"), ("hurt", 1, "hurt →")):
        counts = totals[status].to_numpy(int)
        bars = ax.barh(rows, sign * counts, 0.62, color=_LOOKS[status][0], label=status)
        for bar, name in zip(bars, totals.index, strict=True):
            bar.set_alpha(1 if changes.FIGURES[name].harm else 0.4)
        for row, number in zip(rows[counts > 0], counts[counts > 0], strict=True):
            _beside(ax, f"{number:,}", (sign * number, row), sign)
            style.hover(bars[row], f"{KERNELS[totals.index[row]].label}: {count(number, 'kernel')} {status}")
        _beside(ax, heading, (0, -0.9), sign)
    edge = widest * 1.25
    _beside(ax, "Total, old → new", (edge, -0.9), 1)
    for row, total in enumerate(totals.itertuples()):
        moved = f"{show(total.old)} → {show(total.new)} ({diff_summary.percent(total.percent)})"
        _beside(ax, moved if total.old != total.new else show(total.old), (edge, row), 1)
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    ax.set(xlim=(-edge, edge), ylim=(len(totals) - 0.5, -0.5), xticks=[])
    ax.set_yticks(rows, [diff_summary.label_of(name) for name in totals.index], fontsize=style.NORMAL)
    ax.grid(axis="y", color=style.GREY, alpha=0.2, linewidth=0.6)
    ax.set_axisbelow(True)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def _beside(ax: Axes, text: str, point: tuple[float, float], sign: int) -> None:
    ax.annotate(
        text,
        point,
        (5 * sign, 0),
        textcoords="offset points",
        ha="left" if sign > 0 else "right",
        va="center",
        fontsize=style.NORMAL,
        annotation_clip=False,
    )


def plot_figure(table: pd.DataFrame, figure: str, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw one figure's new values against its old ones. A larger mark stands for more kernels."""
    known = [name for name in changes.FIGURES if KERNELS[name].dtype != BOOL]
    if figure not in known:
        raise UsageError(
            f"A diff has no figure {figure!r}.{suggestion(str(figure), known)} Try {listing(changes.MAIN)}."
        )
    old, new = changes.values(table, f"old_{figure}"), changes.values(table, f"new_{figure}")
    points = pd.DataFrame({"old": old, "new": new, "loss": changes.loss(table, figure), "name": table["name"]}).dropna()
    ax = style.axes(ax, 3.9, left=0.95, top=0.65, bottom=0.85, right=3.6)
    label, moved = KERNELS[figure].label, int((points["old"] != points["new"]).sum())
    style.title(ax, f"{label}, old against new", f"Changed in {moved:,} of {count(len(points), 'pair')}")
    if points.empty:
        return style.notice(ax, "No pair records this figure in both builds.")
    marks = points.groupby(["old", "new", "loss"], as_index=False).agg(kernels=("name", "size"), name=("name", "first"))
    words = ("no better or worse", "better", "worse") if changes.FIGURES[figure].harm else ("same", "less", "more")
    handles = []
    for word, sign, (colour, marker) in zip(words, (0, -1, 1), _LOOKS.values(), strict=True):
        if len(own := marks[np.sign(marks["loss"]) == sign]):
            sizes = (26 + 14 * np.log2(own["kernels"])) / (1 + len(marks) / 400)
            ax.scatter(own["old"], own["new"], sizes, colour, marker=marker, alpha=0.75, linewidths=0, label=word)
            legend = f"{word} ({own['kernels'].sum():,})"
            handles.append(Line2D([], [], color=colour, marker=marker, linestyle="", markersize=5, label=legend))
    top = max(marks[["old", "new"]].max(axis=None), 1) * 1.06
    ax.axline((0, 0), slope=1, color=style.GREY, linewidth=0.8, zorder=0)
    ax.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))
    for axis, side in ((ax.xaxis, "Old"), (ax.yaxis, "New")):
        axis.set_label_text(f"{side}: {axis_label(figure)}", fontsize=style.NORMAL)
        axis.set_major_locator(MaxNLocator(6, integer=True))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    style.tidy(ax)
    style.legend(ax, handles, below=38)  # type: ignore[arg-type]
    _name_the_worst(ax, marks[marks["loss"] > 0].nlargest(_LABELLED, "loss"), top)
    return ax


def _name_the_worst(ax: Axes, worst: pd.DataFrame, top: float) -> None:
    """Names go in the right margin, each level with its mark where there is room."""
    height = np.inf
    for mark in worst.sort_values("new", ascending=False).itertuples():
        height = min(max(mark.new / top, 0.12 * _LABELLED), height - 0.12)
        others = f", one of {mark.kernels:,} kernels" if mark.kernels > 1 else ""
        ax.annotate(
            f"{style.plain(clip(mark.name, 44))}\n{show(mark.old)} → {show(mark.new)}{others}",
            (mark.old, mark.new),
            (1.04, height),
            textcoords="axes fraction",
            va="center",
            fontsize=style.SMALL,
            arrowprops={"arrowstyle": "-", "color": style.GREY, "linewidth": 0.6, "relpos": (0, 0.5), "shrinkB": 4},
        )


def plot_occupancy_square(row: Row, figure: Figure) -> None:
    """Draw a kernel's four step charts two by two, at half the usual width."""
    figure.set_size_inches(style.WIDTH / 2, 3.9)
    margins = {"left": 0.11, "right": 0.97, "top": 0.93, "bottom": 0.12, "hspace": 0.62, "wspace": 0.18}
    plot_occupancy(row, ax=figure.subplots(2, 2, gridspec_kw=margins), title=False)
