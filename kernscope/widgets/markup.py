"""Plots as inline SVG that follows the page's theme, and the scripts and styles that go with it."""

import html
import io
import re
import warnings
from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from kernscope.plots import style
from kernscope.text import printable

_STATIC = Path(__file__).parent / "static"
_INK = "#010203"  # stands for the page's text colour
_STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK),
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "axes.grid": False,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
}


def static(*names: str) -> str:
    """Return these files of static/, joined: there is no build step."""
    return "\n".join((_STATIC / name).read_text(encoding="utf-8") for name in names)


def svg(draw: Callable[[Figure], object]) -> str:
    """Run a plot on a figure of its own, which pyplot never knows of, and return it as HTML."""
    output = io.StringIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser picks the font
        figure = Figure()
        draw(figure)
        figure.savefig(
            output, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    tips = {
        gid: "\n".join(map(printable, str(artist.get_label())[1:].split("\n")))
        for ax in figure.axes
        for artist in ax.get_children()
        if (gid := artist.get_gid())
    }
    text = output.getvalue()
    text = re.sub(
        r"<style.*?</style>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL
    )  # it would style the page
    text = text.replace(f": {_INK}", ": currentColor")
    text = re.sub(
        rf'<g id="({style.HOVER}-\d+)"', lambda found: f'<g data-tip="{html.escape(tips.get(found[1], ""))}"', text
    )
    return f"<div class='ks-figure'>{text}</div>"
