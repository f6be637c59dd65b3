"""The tabs that show one kernel. Each is a function from a Kernel to HTML, and a line in `PANELS`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from kernscope.errors import KernscopeError
from kernscope.report import Report
from kernscope.widgets.markup import svg

if TYPE_CHECKING:
    from kernscope.kernel import Kernel


def _occupancy(kernel: Kernel) -> str:
    return svg(lambda figure: kernel.plot_occupancy(ax=figure, title=False))


def _kernargs(kernel: Kernel) -> str:
    return svg(lambda figure: kernel.plot_kernargs(ax=figure, title=False))


PANELS: dict[str, Callable[[Kernel], str]] = {
    "Pictures": lambda kernel: _occupancy(kernel) + _kernargs(kernel),
}


def render(tab: str, kernel: Kernel) -> str:
    """Return a tab's HTML, or the reason why it has nothing to show."""
    try:
        return PANELS[tab](kernel)
    except KernscopeError as error:
        return Report("", [str(error)]).to_html()
