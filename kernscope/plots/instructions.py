"""The instruction mix of one kernel: how much of its code is of each class, and how much of that lies in loops."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from kernscope.analysis import instructions
from kernscope.plots import style
from kernscope.text import clip, count

_OUTSIDE_LOOPS = 0.38  # opacity


def plot_instructions(table: pd.DataFrame, title: str = "", *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a bar for each class of `Kernel.disassemble`'s table, with its commonest opcode."""
    mix = instructions.mix(table)
    mix = mix[(mix["instructions"] > 0) | (mix.index != "other")]
    ax = style.axes(ax, 0.25 * len(mix), left=1.25, top=0.62 if title else 0.36, bottom=0.32)
    looped = f", {mix['in_loops'].sum():,} of them in loops" if mix["in_loops"].any() else ", and no loop"
    style.title(
        ax, clip(title, 100), f"{count(len(table), 'instruction')}{looped}. Each counts once, however often it runs."
    )

    colours = [style.VERMILION if name == "scratch" else style.BLUE for name in mix.index]
    rows, inside, outside = range(len(mix)), mix["in_loops"], mix["instructions"] - mix["in_loops"]
    ax.barh(rows, inside, height=0.72, color=colours, linewidth=0)
    ax.barh(rows, outside, left=inside, height=0.72, color=colours, linewidth=0, alpha=_OUTSIDE_LOOPS)
    opcodes = table.groupby(["class", "opcode"], observed=True).size()
    for row, (name, total, in_loops) in enumerate(mix.itertuples()):
        words = f"{total:,}" + (f" ({in_loops:,} in loops)" if in_loops else "")
        if total:
            words += f"  ·  {opcodes[name].max():,} × {opcodes[name].idxmax()}"
        place = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
        ax.annotate(style.plain(words), (total, row), fontsize=style.SMALL, **place)  # type: ignore[arg-type]

    style.tidy(ax)
    ax.spines["bottom"].set_visible(False)
    ax.set(xlim=(0, 1.75 * max(mix["instructions"].max(), 1)), ylim=(len(mix) - 0.5, -0.5), xticks=[])
    ax.set_yticks(rows, mix.index, fontsize=style.NORMAL)
    ax.tick_params(length=0)
    kinds = (("in a loop", 1), ("outside loops", _OUTSIDE_LOOPS))
    style.legend(ax, [Patch(facecolor=style.BLUE, alpha=alpha, label=label) for label, alpha in kinds], below=7)
    return ax
