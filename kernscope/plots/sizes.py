"""Where the bytes of GPU code go, stored and unpacked."""

import itertools
import os

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from kernscope.analysis.sizes import sizes_by
from kernscope.plots import style
from kernscope.text import byte_size, clip, count

_MOST_ROWS = {"target": 20, "file": 12}
_LABEL_CHARS = 56


def plot_sizes(code_objects: pd.DataFrame, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a bar for each target and, if there are several files, for each file. Each group has its own scale."""
    kinds = ("target", "file") if code_objects["file"].nunique() > 1 else ("target",)
    groups = {kind: sizes_by(code_objects, kind, _MOST_ROWS[kind]) for kind in kinds}
    height = sum(len(group) + 1.2 for group in groups.values())
    files = _short_names(groups["file"].index.tolist()) if "file" in groups else []
    labels = [clip(label, _LABEL_CHARS) for label in (*groups["target"].index, *files)]
    ax = style.axes(ax, height * 0.25, left=0.4 + 0.07 * max(map(len, labels), default=0), top=0.55, bottom=0.4)
    stored, unpacked = (int(code_objects[name].sum()) for name in ("stored_bytes", "size_bytes"))
    is_compressed = bool((code_objects["stored_bytes"] != code_objects["size_bytes"]).any())
    totals = f"{byte_size(stored)} stored, {byte_size(unpacked)} unpacked" if is_compressed else byte_size(stored)
    style.title(ax, "Where the bytes go", f"{totals} in {count(len(code_objects), 'code object')}")
    if code_objects.empty:
        return style.notice(ax, "No code objects.")

    ticks, top = [], 0.0
    for kind, group in groups.items():
        heading = "By target" if kind == "target" else "By file, on another scale"
        ax.text(0.008, top + 0.1, heading, fontsize=style.NORMAL, fontweight="bold", va="center")
        rows = top + 1 + np.arange(len(group))
        sizes = group[["stored_bytes", "size_bytes"]].to_numpy()
        has_bar = group.index.isin([*code_objects[kind].unique(), "unknown"])  # the sum of the rest would dwarf them
        bars = sizes * has_bar[:, None] / max(sizes[has_bar].max(), 1)
        if is_compressed:
            ax.barh(rows, bars[:, 1], 0.72, color=style.SKY)
        ax.barh(rows, bars[:, 0], 0.72, color=style.BLUE)
        for row, (stored, unpacked), end in zip(rows, sizes, bars.max(axis=1), strict=True):
            words = byte_size(stored) + (f" ({byte_size(unpacked)} unpacked)" if stored != unpacked else "")
            ax.text(end + 0.008, row, words, fontsize=style.SMALL, va="center")
        ticks += rows.tolist()
        top = rows[-1] + 1.2
    style.tidy(ax)
    ax.spines["bottom"].set_visible(False)
    ax.set(xlim=(0, 1.36 if is_compressed else 1.12), ylim=(height - 0.5, -0.5), xticks=[])
    ax.set_yticks(ticks, [style.plain(label) for label in labels])
    ax.tick_params(length=0)
    if is_compressed:
        style.legend(ax, [Patch(color=style.BLUE, label="stored"), Patch(color=style.SKY, label="unpacked")], below=6)
    return ax


def _short_names(paths: list[str]) -> list[str]:
    """Return each file's name, with as many of its folders as tell the files apart."""
    parts = [path.split(os.sep) for path in paths]
    depth = next(n for n in itertools.count(1) if len({tuple(each[-n:]) for each in parts}) == len(set(paths)))
    return [os.sep.join(each[-depth:]) for each in parts]
