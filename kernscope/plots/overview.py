"""A whole library at a glance: for each processor, how many kernels reach each occupancy, and what stops them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from kernscope.analysis import summary
from kernscope.hardware.occupancy import LIMITERS
from kernscope.hardware.processors import PROCESSORS
from kernscope.plots import style
from kernscope.text import count

_TALLEST = 0.62  # of a row: the rest is for the count above the bar
_THINNEST = 0.025  # so that one kernel in ten thousand still shows
_UNKNOWN = "unknown"


def plot_overview(kernels: pd.DataFrame, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a row of bars for each processor. A bar at n counts the kernels with at least n waves and under n + 1."""
    counts = summary.occupancy_counts(kernels)
    counts["arch"] = counts["arch"].astype(object).where(counts["arch"].notna(), _UNKNOWN)
    archs = summary.in_order(list(counts["arch"].unique()))
    row_height = 0.9 if len(archs) <= 2 else 0.5 if len(archs) <= 10 else 0.36
    ax = style.axes(ax, max(len(archs), 1) * row_height, left=1.5, top=0.4, bottom=0.8)
    style.title(ax, f"Occupancy of {count(len(kernels), 'kernel')}, by limiter")
    if not archs:
        return style.notice(ax, "No kernels.")

    slots = [PROCESSORS[arch].slots if arch in PROCESSORS else 0 for arch in archs]
    widest = max(slots) or 8
    row = counts["arch"].map({arch: index for index, arch in enumerate(archs)}).to_numpy(np.intp)
    known = counts["occupancy"].notna().to_numpy()
    occupancy = counts["occupancy"].to_numpy(float, na_value=0)
    column = np.where(occupancy > 0, np.maximum(occupancy, 1), 0).astype(np.intp)  # 0 is kept for "cannot launch"
    tally = np.zeros((len(archs), widest + 1, len(LIMITERS)), np.int64)
    limiter = counts["limiter"].map({name: index for index, name in enumerate(LIMITERS)}).astype(float).fillna(0)
    np.add.at(tally, (row[known], column[known], limiter.to_numpy(np.intp)[known]), counts["kernels"].to_numpy()[known])
    totals = np.bincount(row, counts["kernels"]).astype(int)

    _draw_bars(ax, tally)
    ax.hlines(range(len(archs)), -0.5, np.array(slots) + 0.5, color=style.GREY, linewidth=0.8)
    for index, unknown in enumerate(totals - tally.sum(axis=(1, 2))):
        if unknown:
            ax.text(-0.4, index - 0.1, f"{unknown:,} unknown", fontsize=style.SMALL, style="italic")
    style.tidy(ax)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(length=0)
    ax.set(xlim=(-0.5, widest + 0.5), ylim=(len(archs) - 0.9, -1), xticks=range(widest + 1))
    labels = [f"{style.plain(arch)} ({total:,})" for arch, total in zip(archs, totals, strict=True)]
    ax.set_yticks(np.arange(len(archs)) - 0.2, labels, fontsize=style.NORMAL)
    ax.set_xlabel(
        "Whole waves per SIMD (0 cannot launch; a row ends at its processor's wave slots)", fontsize=style.NORMAL
    )
    present = [name for name, number in zip(LIMITERS, tally.sum(axis=(0, 1)), strict=True) if number]
    style.legend(
        ax, [Patch(color=style.LIMITER_COLOURS[name], label=style.LIMITER_LABELS[name]) for name in present], below=38
    )
    return ax


def _draw_bars(ax: Axes, tally: np.ndarray) -> None:
    """`tally` is indexed by row, waves and limiter. Each row has its own scale.

    Kernels that fill all slots are often the most by far, and the least interesting: their bar is drawn broken.
    """
    sums = tally.sum(axis=2)
    limited, tallest = tally[:, :, 1:].sum(axis=2).max(axis=1), sums.max(axis=1)
    scale = np.where((limited > 0) & (tallest > 2 * limited), limited, np.maximum(tallest, 1))
    shares = tally / scale[:, None, None]
    heights = np.where(tally > 0, np.clip(shares * _TALLEST, _THINNEST, _TALLEST), 0)
    tops = heights.cumsum(axis=2)
    boxes, colours = [], []
    for row, waves, limiter in np.argwhere(tally):
        top = row - tops[row, waves, limiter]
        bottom = top + heights[row, waves, limiter]
        is_broken = shares[row, waves, limiter] > 1
        for upper, lower in [(top, top + 0.12), (top + 0.2, bottom)] if is_broken else [(top, bottom)]:
            boxes.append([(waves - 0.4, lower), (waves + 0.4, lower), (waves + 0.4, upper), (waves - 0.4, upper)])
            colours.append(style.LIMITER_COLOURS[LIMITERS[limiter]])
    ax.add_collection(PolyCollection(boxes, facecolors=colours, linewidths=0, zorder=3), autolim=False)
    for row, waves in np.argwhere(sums):
        ax.text(waves, row - tops[row, waves, -1] - 0.01, f"{sums[row, waves]:,}", ha="center", va="bottom", fontsize=7)
