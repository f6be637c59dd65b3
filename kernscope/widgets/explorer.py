"""The explorer. The table stays in Python; the page gets one screenful, and asks for pictures when it is idle."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import pandas as pd
import traitlets

from kernscope.analysis import summary
from kernscope.analysis.browsing import Browser
from kernscope.columns import KERNELS, axis_label
from kernscope.errors import UsageError
from kernscope.hardware import targets
from kernscope.hardware.occupancy import LIMITERS
from kernscope.plots import style
from kernscope.plots.overview import plot_overview
from kernscope.text import clip, printable, show
from kernscope.widgets import panels
from kernscope.widgets.markup import static, svg

if TYPE_CHECKING:
    from kernscope.kernel import Kernel
    from kernscope.library import Library

_COLUMNS = (
    "name",
    "target",
    "occupancy",
    "limiter",
    "vgprs",
    "sgprs",
    "lds_bytes",
    "scratch_bytes",
    "vgpr_spills",
    "sgpr_spills",
)
_WARNINGS = ("scratch_bytes", "vgpr_spills", "sgpr_spills")
_SHORTER = {"workgroup_size": "workgroup"}
_MOST_OWN_COLUMNS = 3
_FILTERS = ("search", "arch", "limiter", "spills")


def _synced(trait: Any) -> Any:
    return trait.tag(sync=True)


class Explorer(anywidget.AnyWidget):
    """Browse a Library. Every control is an attribute that Python can read and set.

    Attributes
    ----------
    search, arch, limiter, spills
        The filters; empty or False lets all through.
    sort_by, descending, page, page_size
        A column of `kernels`, or empty for the worst first; and the page, from 0.
    selected, filtered
        The Kernel that is shown, and the Library of the rows that pass the filters.
    """

    _esm = static("tooltip.js", "explorer.js")
    _css = static("common.css", "explorer.css")

    search = _synced(traitlets.Unicode())
    arch = _synced(traitlets.Unicode())
    limiter = _synced(traitlets.Enum(("", *LIMITERS), ""))
    spills = _synced(traitlets.Bool())
    sort_by = _synced(traitlets.Unicode())
    descending = _synced(traitlets.Bool())
    page = traitlets.Int(0)
    page_size = traitlets.Int(8, min=1)
    label = traitlets.Int(None, allow_none=True)
    tab = _synced(traitlets.Enum(tuple(panels.PANELS), next(iter(panels.PANELS))))

    _choices = _synced(traitlets.Dict())
    _view = _synced(traitlets.Dict())
    _detail = _synced(traitlets.Dict())
    _overview = _synced(traitlets.Unicode())

    def __init__(self, library: Library) -> None:
        self._library, self._table = library, library.kernels
        self._browser = Browser(self._table)
        own = [name for name in self._table.columns if name not in KERNELS and isinstance(name, str)][
            :_MOST_OWN_COLUMNS
        ]
        self._columns = [*_COLUMNS, *own]
        self._drawn: dict[str, object] = {}
        super().__init__(_choices=self._describe_choices())
        self._select_rows()
        self.draw()
        self.observe(self._select_rows, [*_FILTERS, "sort_by", "descending", "page_size"])
        self.observe(self._show_page, ["page", "label"])
        self.on_msg(self._on_message)

    @property
    def selected(self) -> Kernel | None:
        """The kernel that is shown, or None if no row passes the filters."""
        return None if self.label is None else self._library.kernel(self.label)

    @property
    def filtered(self) -> Library:
        """The kernels that pass the search and the filters, on every page."""
        return self._library[self._matching]

    def step(self, rows: int) -> None:
        """Move the selection down or up, turning pages, as the arrow keys do."""
        here = np.flatnonzero(self._labels == self.label)
        on_page = here.size and here[0] // self.page_size == self.page
        if len(self._labels):
            position = min(max(here[0] + rows if on_page else self.page * self.page_size, 0), len(self._labels) - 1)
            with self.hold_sync():
                self.label, self.page = int(self._labels[position]), int(position // self.page_size)

    def draw(self) -> None:
        """Bring the pictures up to date. The page asks for this once typing or scrolling pauses."""
        if self._is_stale("detail", (self.label, self.tab)):
            kernel = self.selected
            self._detail = (
                {}
                if kernel is None
                else {"summary": kernel.summary().to_html(), "panel": panels.render(self.tab, kernel)}
            )
        if self._is_stale("overview", [getattr(self, name) for name in _FILTERS]):
            shown = self._table.loc[self._matching, ["arch", "occupancy", "limiter"]]
            self._overview = svg(lambda figure: plot_overview(shown, ax=figure))

    def _is_stale(self, picture: str, state: object) -> bool:
        before, self._drawn[picture] = self._drawn.get(picture), state
        return before != state

    @traitlets.validate("arch")
    def _check_arch(self, proposal: Any) -> str:
        return (
            targets.parse(proposal.value).arch
            if proposal.value not in ("", *self._choices["archs"])
            else proposal.value
        )

    @traitlets.validate("sort_by")
    def _check_column(self, proposal: Any) -> str:
        if proposal.value and proposal.value not in self._table:
            raise UsageError(f"There is no column {proposal.value!r} to sort by.")
        return proposal.value

    @traitlets.validate("label")
    def _check_label(self, proposal: Any) -> int | None:
        if proposal.value is not None and proposal.value not in self._table.index:
            raise UsageError(f"There is no kernel with the row label {proposal.value}.")
        return proposal.value

    def _on_message(self, widget: object, message: dict[str, Any], buffers: object) -> None:
        """The page sends intentions, not positions, so that quick key presses cannot overtake each other."""
        if "step" in message:
            self.step(message["step"])
        elif "turn" in message:
            self.page = min(max(self.page + message["turn"], 0), self._last_page)
        elif "select" in message:
            self.label = message["select"]
        else:
            try:
                self.draw()
            finally:
                self.send({"drawn": True})

    @property
    def _last_page(self) -> int:
        return max(len(self._labels) - 1, 0) // self.page_size

    def _select_rows(self, change: object = None) -> None:
        self._matching = self._browser.matching(self.search, self.spills, arch=self.arch, limiter=self.limiter)
        order = self._browser.order(self.sort_by, self.descending)
        self._labels = self._table.index.to_numpy()[order[self._matching[order]]]
        with self.hold_sync():
            self.page = 0
            if self.label not in self._labels[: self.page_size].tolist():
                self.label = int(self._labels[0]) if len(self._labels) else None
            self._show_page()

    def _show_page(self, change: object = None) -> None:
        start = min(max(self.page, 0), self._last_page) * self.page_size
        labels = self._labels[start : start + self.page_size]
        positions = self._table.index.get_indexer(pd.Index(labels))
        cells = {
            name: list(self._table[name].array.take(positions))
            for name in (*self._columns, "signature", "max_occupancy")
        }
        rows = [
            self._describe_row(int(label), {name: column[i] for name, column in cells.items()})
            for i, label in enumerate(labels)
        ]
        self._view = {
            "rows": rows,
            "start": start,
            "matching": len(self._labels),
            "total": len(self._table),
            "selected": self.label,
        }

    def _describe_row(self, label: int, row: dict[str, Any]) -> dict[str, Any]:
        is_known = pd.notna(row["occupancy"])
        alarming = [name for name in _WARNINGS if pd.notna(row[name]) and row[name] > 0]
        return {
            "label": label,
            "cells": [_SHORTER.get(cell := show(row[name])) or clip(cell, 90) for name in self._columns],
            "tip": f"Row {label}: {clip(printable(row['signature']), 600)}",
            "filled": float(row["occupancy"] / row["max_occupancy"]) if is_known else 0,
            "colour": style.LIMITER_COLOURS[row["limiter"]] if is_known else "transparent",
            "alarming": alarming + (["occupancy"] if is_known and row["occupancy"] == 0 else []),
        }

    def _describe_choices(self) -> dict[str, Any]:
        return {
            "columns": [
                {
                    "name": name,
                    "label": KERNELS[name].label if name in KERNELS else name,
                    "tip": f"{axis_label(name)}: {KERNELS[name].meaning.replace('`', '')}" if name in KERNELS else name,
                    "numeric": pd.api.types.is_numeric_dtype(self._table[name]),
                }
                for name in self._columns
            ],
            "archs": summary.in_order([str(name) for name in self._table["arch"].dropna().unique()]),
            "limiters": list(LIMITERS),
            "tabs": list(panels.PANELS),
        }

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Where no widget runs, as in an exported notebook, show the summary."""
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        report = self._library.summary()
        return data | {"text/plain": report.to_text(), "text/html": report.to_html()}, metadata
