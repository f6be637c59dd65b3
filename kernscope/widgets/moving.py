"""Pictures that follow a slider: matplotlib draws the frame once, and each move sends only the artists that moved.

They go as SVG shapes, so the browser lays out the text and paints; that is most of what a redraw costs.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.text import Text

from kernscope.plots import style
from kernscope.report import escape
from kernscope.widgets.markup import svg

_POINTS_PER_INCH = 72
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


class MovingPicture:
    """`build` draws the frame on a figure. It returns a function that shows a state and returns what moved.

    The artists may be lines, round markers, straight-edged patches, and one-line text on its baseline.
    """

    def __init__(self, build: Callable[[Figure], Callable[[Any], Iterable[Artist]]]) -> None:
        def draw(figure: Figure) -> None:
            figure.set_dpi(_POINTS_PER_INCH)
            self._update = build(figure)
            self._ink, self._height = to_hex(style.ink()), figure.bbox.height

        self.frame = svg(draw)

    def shapes(self, state: Any) -> str:
        """Return the SVG elements that go on top of the frame."""
        return "".join(map(self._element, self._update(state)))

    def _element(self, artist: Artist) -> str:
        if isinstance(artist, Text):
            return self._text(artist) if artist.get_text() else ""
        if isinstance(artist, Line2D):
            return self._line(artist) if np.size(artist.get_xdata()) else ""
        assert isinstance(artist, Patch)
        return self._patch(artist) if len(artist.get_path()) else ""

    def _text(self, text: Text) -> str:
        x, y = text.get_transform().transform(text.get_position())
        return (
            f'<text x="{x:.1f}" y="{self._height - y:.1f}" font-size="{text.get_fontsize()}" '
            f'font-weight="{text.get_fontweight()}" text-anchor="{_ANCHORS[text.get_horizontalalignment()]}" '
            f'fill="{self._colour(text.get_color())}">{escape(text.get_text())}</text>'
        )

    def _line(self, line: Line2D) -> str:
        colour = self._colour(line.get_color())
        if line.get_marker() == "o":
            x, y = line.get_transform().transform(np.ravel(line.get_xydata()))
            fill = "none" if line.get_markerfacecolor() == "none" else colour
            radius = line.get_markersize() / 2
            return f'<circle cx="{x:.1f}" cy="{self._height - y:.1f}" r="{radius}" fill="{fill}" stroke="{colour}"/>'
        dots = ' stroke-dasharray="1 1.65"' if line.get_linestyle() == ":" else ""
        stroke = f'stroke="{colour}" stroke-width="{line.get_linewidth()}"{dots}'
        return f'<path d="{self._outline(line)}" fill="none" {stroke}/>'

    def _patch(self, patch: Patch) -> str:
        paints = {"fill": patch.get_facecolor(), "stroke": patch.get_edgecolor()}
        painted = (f'{name}="{self._colour(rgba)}" {name}-opacity="{rgba[3]}"' for name, rgba in paints.items())  # type: ignore[misc]
        return f'<path d="{self._outline(patch)}" {" ".join(painted)} stroke-width="{patch.get_linewidth()}"/>'

    def _outline(self, artist: Line2D | Patch) -> str:
        path = artist.get_path()
        points = artist.get_transform().transform(path.vertices) * (1, -1) + (0, self._height)
        starts = np.arange(len(points)) == 0 if path.codes is None else np.asarray(path.codes) == Path.MOVETO
        return "".join(np.where(starts, "M%.1f %.1f", "L%.1f %.1f").tolist()) % tuple(points.ravel().tolist())

    def _colour(self, colour: Any) -> str:
        name = colour if isinstance(colour, str) and colour.startswith("#") else to_hex(colour)
        return "currentColor" if name == self._ink else name
