"""Where the bytes of GPU code go, stored and unpacked."""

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
_LABEL_CHARS = 34


def plot_sizes(code_objects: pd.DataFrame, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a bar for each target and, if there are several files, for each file: the largest first."""
    kinds = ("target", "file") if code_objects["file"].nunique() > 1 else ("target",)
    groups = {kind: sizes_by(code_objects, kind, _MOST_ROWS[kind]) for kind in kinds}
    height = sum(len(group) + 1.2 for group in groups.values())
    ax = style.axes(ax, height * 0.25, left=2.7, top=0.55, bottom=0.4)
    stored, unpacked = (int(code_objects[name].sum()) for name in ("stored_bytes", "size_bytes"))
    is_compressed = bool((code_objects["stored_bytes"] != code_objects["size_bytes"]).any())
    totals = f"{byte_size(stored)} stored, {byte_size(unpacked)} unpacked" if is_compressed else byte_size(stored)
    style.title(ax, "Where the bytes go", f"{totals} in {count(len(code_objects), 'code object')}")
    if code_objects.empty:
        return style.notice(ax, "No code objects.")

    longest = max(max(group[["size_bytes", "stored_bytes"]].to_numpy().max() for group in groups.values()), 1)
    labels: list[str] = []
    ticks, top = [], 0.0
    for kind, group in groups.items():
        ax.text(longest * 0.008, top + 0.1, f"By {kind}", fontsize=style.NORMAL, fontweight="bold", va="center")
        rows = top + 1 + np.arange(len(group))
        if is_compressed:
            ax.barh(rows, group["size_bytes"], 0.72, color=style.SKY)
        ax.barh(rows, group["stored_bytes"], 0.72, color=style.BLUE)
        for row, (stored, unpacked) in zip(rows, group[["stored_bytes", "size_bytes"]].to_numpy(), strict=True):
            words = byte_size(stored) + (f" ({byte_size(unpacked)} unpacked)" if stored != unpacked else "")
            ax.text(max(stored, unpacked) + longest * 0.008, row, words, fontsize=style.SMALL, va="center")
        ticks += rows.tolist()
        labels += _short_names(group.index.tolist()) if kind == "file" else group.index.tolist()
        top = rows[-1] + 1.2
    style.tidy(ax)
    ax.spines["bottom"].set_visible(False)
    ax.set(xlim=(0, longest * (1.36 if is_compressed else 1.12)), ylim=(height - 0.5, -0.5), xticks=[])
    ax.set_yticks(ticks, [style.plain(clip(label, _LABEL_CHARS)) for label in labels])
    ax.tick_params(length=0)
    if is_compressed:
        style.legend(ax, [Patch(color=style.BLUE, label="stored"), Patch(color=style.SKY, label="unpacked")], below=6)
    return ax


def _short_names(paths: list[str]) -> list[str]:
    """Return each file's name, with its folder where names repeat."""
    names = [os.path.basename(path) for path in paths]
    return [
        name if names.count(name) == 1 else os.path.join(os.path.basename(os.path.dirname(path)), name)
        for name, path in zip(names, paths, strict=True)
    ]
