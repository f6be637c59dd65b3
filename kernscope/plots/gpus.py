"""One kernel's figures on several GPUs."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from kernscope.analysis import summary
from kernscope.analysis.case import Row, why_unknown
from kernscope.analysis.what_if import Figures, across_gpus
from kernscope.plots import style
from kernscope.text import clip, count, show


def plot_gpus(row: Row, gpus: Iterable[str] | None = None, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a bar for each GPU: the waves that the kernel's figures would give, inside the wave slots that it has."""
    if why := why_unknown(row):
        return style.notice(style.axes(ax, 0.4, left=0.2, top=0.1, bottom=0.1), f"Occupancy is unknown: {why}.")
    table = across_gpus(row, gpus)
    ax = style.axes(ax, 0.3 * len(table), left=2.3, top=0.7, bottom=0.8, right=3.2)
    places = range(len(table))
    colours = [style.LIMITER_COLOURS.get(limiter, "none") for limiter in table["limiter"]]
    ax.barh(places, table["max_occupancy"].to_numpy(float), 0.7, color=style.GREY, alpha=0.15)
    ax.barh(places, table["occupancy"].to_numpy(float, na_value=float("nan")), 0.7, color=colours)
    ax.set_yticks(places, [style.plain(_name(gpu)) for gpu in table.itertuples()])
    style.tidy(ax)
    for place, (gpu, label) in enumerate(zip(table.itertuples(), ax.get_yticklabels(), strict=True)):
        weight = "bold" if gpu.arch == row["arch"] else "normal"
        label.set(fontweight=weight, fontsize=style.NORMAL)
        beside = ax.get_yaxis_transform()
        ax.text(1.02, place, _result(gpu), transform=beside, va="center", fontsize=style.SMALL, fontweight=weight)
    most = int(table["max_occupancy"].max())
    ax.set(xlim=(0, most), ylim=(len(table) - 0.5, -0.5), xticks=range(0, most + 1, 2))
    ax.set_xlabel("Waves per SIMD", fontsize=style.NORMAL)
    ax.tick_params(axis="y", length=0)
    style.title(ax, f"{clip(summary.kernel_title(row), 50)}, on other GPUs", _demands(row))
    present = set(table["limiter"].dropna())
    handles = [
        Patch(color=colour, label=style.LIMITER_LABELS[name])
        for name, colour in style.LIMITER_COLOURS.items()
        if name in present
    ]
    style.legend(ax, [*handles, Patch(color=style.GREY, alpha=0.15, label="empty slots")], below=36)
    return ax


def _name(gpu: Any) -> str:
    return clip(f"{gpu.Index} ({gpu.family if gpu.Index == gpu.arch else gpu.arch})", 30)


def _result(gpu: Any) -> str:
    if pd.isna(gpu.occupancy):
        return "unknown: the file does not record SGPRs"
    if gpu.occupancy == 0:
        return f"cannot launch ({style.LIMITER_LABELS[gpu.limiter]})"
    waves = f"{show(gpu.occupancy)} of {gpu.max_occupancy} waves of {gpu.wave_size}"
    return f"{waves}: {count(gpu.threads_per_cu, 'thread')} per CU"


def _demands(row: Row) -> str:
    figures = Figures.of(row)
    agprs = f" + {count(figures.agprs, 'AGPR')}" if figures.agprs else ""
    lds = figures.lds_bytes + figures.dynamic_lds_bytes
    return (
        f"With the same {count(figures.arch_vgprs, 'VGPR')}{agprs}, {lds:,} B of LDS and "
        f"{count(figures.workgroup_size, 'thread')}. A real build for each would differ."
    )
