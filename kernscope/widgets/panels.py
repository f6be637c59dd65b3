"""The tabs that show one kernel. Each is a function from a Kernel to HTML, and a line in `PANELS`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from kernscope.errors import KernscopeError, NotRecordedError
from kernscope.report import Report, escape
from kernscope.widgets.instructions import instructions_html
from kernscope.widgets.markup import svg

if TYPE_CHECKING:
    from kernscope.kernel import Kernel


def _occupancy(kernel: Kernel) -> str:
    return svg(lambda figure: kernel.plot_occupancy(ax=figure, title=False))


def _kernargs(kernel: Kernel) -> str:
    return svg(lambda figure: kernel.plot_kernargs(ax=figure, title=False))


def _folded(heading: str, html: str) -> str:
    return f"<details><summary>{heading}</summary>{html}</details>"


def _fields(kernel: Kernel) -> str:
    fields = kernel.descriptor().rename(columns=str.capitalize)
    is_zero = fields["Value"] == 0
    others, zeros = (Report("", [fields[rows]]).to_html() for rows in (~is_zero, is_zero))
    return others + _folded(f"The {is_zero.sum()} fields that are 0", zeros)


def _descriptor(kernel: Kernel) -> str:
    """Show each field with its meaning, then whatever else the file keeps for the loader."""
    parts = [_or_reason(lambda: _fields(kernel))]
    if len(symbols := kernel.lds_symbols):
        table = symbols[["symbol", "size", "align"]].rename(columns=str.capitalize)
        parts.append(Report("", ["LDS that the linker has yet to place, in bytes:", table]).to_html())
    for heading, text_of in (("As assembler directives", kernel.directives), ("The file's listing", kernel.listing)):
        with suppress(NotRecordedError):
            lines = "\n".join(escape(line.expandtabs(4)) for line in text_of().splitlines())
            parts.append(_folded(heading, f"<pre>{lines}</pre>"))
    return "".join(parts)


PANELS: dict[str, Callable[[Kernel], str]] = {
    "Pictures": lambda kernel: _occupancy(kernel) + _kernargs(kernel),
    "Explanation": lambda kernel: Report("", kernel.explain().blocks).to_html(),
    "Descriptor": _descriptor,
    "Instructions": instructions_html,
}


def render(tab: str, kernel: Kernel) -> str:
    """Return a tab's HTML, or the reason why it has nothing to show."""
    return _or_reason(lambda: PANELS[tab](kernel))


def _or_reason(html_of: Callable[[], str]) -> str:
    try:
        return html_of()
    except KernscopeError as error:
        return Report("", [str(error)]).to_html()
