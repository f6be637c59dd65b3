"""Registers, spills, LDS and occupancy against one parameter of a sweep."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from kernscope.analysis import sweep
from kernscope.plots import style
from kernscope.plots.occupancy import four_panels
from kernscope.text import clip, count, show

_COLOURS = (style.BLUE, style.VERMILION, style.GREEN, style.ORANGE, style.PURPLE, style.SKY)
_MARKERS = "osD^v"
_DASHES = ("-", "--", ":", "-.")
_MOST_LINES = 12
_MOST_TICKS = 8
_PANELS = ("VGPRs", "Spills (VGPRs + SGPRs)", "LDS (KiB)", "Occupancy (waves per SIMD)")
_LEGEND_ROW = 0.19  # inches


def plot_sweep(kernels: pd.DataFrame, parameter: str | None = None, *, ax: Any = None) -> np.ndarray:
    """Draw a line for each kernel, target and value of the other macros. `ax` is four axes, or one to divide.

    The values are evenly spaced. Kernels that the parameter does not affect are left out, unless it affects none.
    """
    parameter = sweep.choose(kernels, parameter)
    every = sweep.lines(kernels, parameter)
    affected = {label: line for label, line in every.items() if sweep.changes(line)} or every
    lines = dict(list(affected.items())[:_MOST_LINES])
    values = kernels[parameter].dropna().unique().tolist()
    values = sorted(values) if all(map(pd.api.types.is_number, values)) else values
    columns = min(max(150 // (min(max(map(len, lines), default=0), 65) + 9), 1), 6)
    below = _LEGEND_ROW * -(-len(lines) // columns)
    if ax is None or isinstance(ax, Figure):  # leave room for the legend
        ax = style.axes(ax, 1.9, left=0.5, top=0.8, bottom=0.6 + below)
    panels = four_panels(ax, height=1.9, top=0.8)

    handles = []
    for number, (label, line) in enumerate(lines.items()):
        x = np.array([values.index(value) for value in line[parameter]])
        look: dict[str, Any] = {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
        look |= {"linestyle": _DASHES[number % len(_DASHES)], "fillstyle": "none" if number else "full"}
        look |= {"markersize": 6.5 if number else 4.5}  # hollow and dashed, so that lines which coincide all show
        for panel, figure in zip(panels, _figures(line.iloc[np.argsort(x)]), strict=True):
            y = figure.to_numpy(float, na_value=np.nan)
            panel.add_line(Line2D(np.sort(x), y, linewidth=1.4, clip_on=False, **look))
            for spot in zip(np.sort(x), y, strict=True) if len(lines) == 1 and len(x) <= _MOST_TICKS else ():
                offset = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
                panel.annotate(show(spot[1]), spot, fontsize=style.SMALL, **offset)
        handles.append(Line2D([], [], label=f" {style.plain(clip(label, 65))}", **look))

    slots = kernels["max_occupancy"].max()
    for panel, name, least in zip(panels, _PANELS, (1, 1, 1, 1 if pd.isna(slots) else slots), strict=True):
        _label(panel, name, str(parameter), values, least)
    notes = [f"{count(len(every) - len(affected), 'kernel')} that it does not affect"] * (len(affected) < len(every))
    notes += [f"{len(affected) - len(lines):,} more lines: select with query()"] * (len(lines) < len(affected))
    left_out = f"Left out: {'; '.join(notes)}." if notes else ""
    style.title(panels[0], f"What {parameter} changes", left_out, above=24)
    if handles:
        shifted = offset_copy(panels[0].transAxes, panels[0].figure, y=-36, units="points")
        place = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": shifted, "borderaxespad": 0}
        panels[0].legend(handles=handles, ncols=columns, frameon=False, fontsize=style.SMALL, borderpad=0, **place)
    return panels


def _figures(line: pd.DataFrame) -> tuple[pd.Series, ...]:
    return line["vgprs"], line["vgpr_spills"] + line["sgpr_spills"], line["lds_bytes"] / 1024, line["occupancy"]


def _label(panel: Axes, name: str, parameter: str, values: list[Any], least: float) -> None:
    style.tidy(panel)
    heights = np.concatenate([[least], *(line.get_ydata() for line in panel.lines)])
    panel.set(xlim=(-0.4, max(len(values), 1) - 0.6), ylim=(0, 1.12 * np.nanmax(heights)))
    panel.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]))
    labels = [style.plain(clip(str(value), 12)) for value in values]
    step = -(-sum(len(label) + 1 for label in labels) // 28) or 1
    panel.set_xticks(range(0, len(values), step), labels[::step])
    panel.set_xlabel(style.plain(parameter), fontsize=style.NORMAL)
    panel.set_title(name, loc="left", fontsize=style.NORMAL)
    panel.grid(axis="y", color=style.GREY, alpha=0.25, linewidth=0.6)
