"""Colours and habits that all plots share. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from kernscope.text import printable

ORANGE, SKY, GREEN, YELLOW = "#e69f00", "#56b4e9", "#009e73", "#f0e442"
BLUE, VERMILION, PURPLE = "#0072b2", "#d55e00", "#cc79a7"
GREY = "#8c8c8c"  # reads on white and on black
ON_FILL = "#1a1a1a"  # text on a light fill, in either theme
LIMITER_COLOURS = {"none": "#a6a6a6", "workgroup_size": GREEN, "lds": SKY, "vgpr": VERMILION, "sgpr": PURPLE}
LIMITER_LABELS = {
    "none": "all slots full",
    "workgroup_size": "workgroup size",
    "lds": "LDS",
    "vgpr": "VGPRs",
    "sgpr": "SGPRs",
}
WIDTH = 10.0  # inches
SMALL, NORMAL, LARGE = 8, 9, 11  # points
HOVER = "kernscope-hover"


def ink() -> Any:
    """Return the colour of text, which follows the user's matplotlib style."""
    return mpl.rcParams["text.color"]


def plain(text: str) -> str:
    """Keep matplotlib from reading a name as mathematics."""
    return printable(text).replace("$", r"\$")


def axes(
    ax: Axes | Figure | None, height: float, *, left: float, top: float, bottom: float, right: float = 0.15
) -> Axes:
    """Return `ax` itself, or new axes: in the given empty Figure, or in a new one. Sizes are inches.

    Margins are fixed because matplotlib's layout engines would take longer than the drawing.
    """
    if isinstance(ax, Axes):
        return ax
    if ax is None:
        import matplotlib.pyplot as plt  # widgets bring their own Figure, and never need it

        ax = plt.figure(layout="none")
    total = top + height + bottom
    ax.set_size_inches(WIDTH, total)
    grid = ax.add_gridspec(1, 1, left=left / WIDTH, right=1 - right / WIDTH, top=1 - top / total, bottom=bottom / total)
    return ax.add_subplot(grid[0])


def tidy(ax: Axes) -> None:
    """Leave only the left and bottom edges, and make the ticks quiet."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelsize=SMALL, length=3)


def title(ax: Axes, text: str, subtitle: str = "", *, above: float = 6) -> None:
    """Write a bold title, and a line below it, `above` points over the axes' left corner."""
    for words, rise, size, weight in ((subtitle, 0, NORMAL, "normal"), (text, 14 if subtitle else 0, LARGE, "bold")):
        if words:
            shifted = offset_copy(ax.transAxes, ax.figure, y=above + rise, units="points")  # type: ignore[arg-type]
            ax.text(0, 1, plain(words), transform=shifted, fontsize=size, fontweight=weight, va="bottom")


def legend(ax: Axes, handles: Sequence[Patch], *, below: float) -> None:
    """Put a one-line legend `below` points under the axes' left corner."""
    shifted = offset_copy(ax.transAxes, ax.figure, y=-below, units="points")  # type: ignore[arg-type]
    ax.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=shifted,
        ncols=max(len(handles), 1),
        frameon=False,
        fontsize=SMALL,
        handlelength=1.2,
        columnspacing=1.4,
        borderaxespad=0,
        borderpad=0,
    )


def notice(ax: Axes, text: str) -> Axes:
    """Fill the axes with a sentence, where there is nothing to draw."""
    ax.set_axis_off()
    wrapped = "\n".join(textwrap.wrap(plain(text), 120))
    ax.text(0, 0.5, wrapped, transform=ax.transAxes, va="center", fontsize=NORMAL, style="italic")
    return ax


def hover(artist: Artist, text: str) -> None:
    """Give an artist the text that widgets show when the pointer is on it."""
    artist.set_gid(f"{HOVER}-{id(artist)}")
    artist.set_label(f"_{text}")  # the underscore keeps it out of legends
