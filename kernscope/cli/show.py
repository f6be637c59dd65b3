"""Explain one kernel's occupancy and print its argument layout."""

from __future__ import annotations

import argparse
import re
import shutil
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import kernscope
from kernscope.cli import common

if TYPE_CHECKING:
    from kernscope.kernel import Kernel

_PICTURE_ENDINGS = (".png", ".svg", ".pdf")
_TOP, _CHARTS, _BELOW = 0.85, 1.9, 0.55  # inches


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, folder or quoted glob")
    parser.add_argument("kernel", metavar="KERNEL", help="a name or part of one, a symbol, or a row label")
    parser.add_argument("--arch", metavar="GPU", help="its processor, if it is built for several")
    common.add_launch(parser)
    parser.add_argument("--pictures", type=_picture_path, metavar="FILE", help="also draw it, as .png, .svg or .pdf")


def _picture_path(text: str) -> Path:
    if Path(text).suffix.lower() not in _PICTURE_ENDINGS:
        raise argparse.ArgumentTypeError(f"{text!r} does not end in {' or '.join(_PICTURE_ENDINGS)}")
    return Path(text)


def run(options: argparse.Namespace) -> int:
    import pandas as pd

    from kernscope.text import clip

    key = int(options.kernel) if options.kernel.isdecimal() else options.kernel
    kernel = kernscope.load(options.file, arch=options.arch).kernel(key)
    if launch := common.launch_of(options):
        kernel = kernel.launch(**launch)
    if options.pictures:  # first, so that `| head` cannot prevent it
        _draw(kernel, options.pictures)
    is_recorded = not pd.isna(kernel.explicit_args)
    layout = str(kernel.layout()).splitlines() if is_recorded else ["The file does not record its arguments."]
    width = max(shutil.get_terminal_size((120, 24)).columns, 20)
    fitted = (line if len(line) <= width else clip(re.sub(r"(?<=\S) +", " ", line), width) for line in layout)
    options.status = common.FINDING if (kernel.occupancy == 0) is True else common.FINE
    print(kernel.explain(), "", *fitted, sep="\n")
    return options.status


def _draw(kernel: Kernel, path: Path) -> None:
    """The map of the arguments sizes the figure, which then grows at the top for the charts."""
    from matplotlib.figure import Figure

    figure = Figure()
    below = kernel.plot_kernargs(ax=figure, title=False)
    width, height = figure.get_size_inches()
    total, box = height + _BELOW + _CHARTS + _TOP, below.get_position()
    figure.set_size_inches(width, total)
    below.set_position((box.x0, box.y0 * height / total, box.width, box.height * height / total))
    place = figure.add_gridspec(1, 1, left=box.x0, right=box.x1, top=1 - _TOP / total, bottom=(height + _BELOW) / total)
    kernel.plot_occupancy(ax=figure.add_subplot(place[0]))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, dpi=150)
