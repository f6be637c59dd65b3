"""The explorer of a Library."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import traitlets

from kernscope.analysis import findings
from kernscope.columns import KERNELS, axis_label
from kernscope.hardware.occupancy import LIMITERS
from kernscope.plots import style
from kernscope.plots.overview import plot_overview
from kernscope.report import Report
from kernscope.text import clip, show
from kernscope.widgets import panels
from kernscope.widgets.markup import svg
from kernscope.widgets.table import TableExplorer, checkbox, menu, synced

if TYPE_CHECKING:
    from kernscope.kernel import Kernel
    from kernscope.library import Library

_WARNINGS = ("scratch_bytes", "vgpr_spills", "sgpr_spills")
_COLUMNS = ("name", "target", "occupancy", "limiter", "vgprs", "sgprs", "lds_bytes", *_WARNINGS)
_MOST_OWN_COLUMNS = 3


class Explorer(TableExplorer):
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

    _KIND = "ks-library"

    limiter = synced(traitlets.Enum(("", *LIMITERS), ""))
    spills = synced(traitlets.Bool())
    tab = synced(traitlets.Enum(tuple(panels.PANELS), next(iter(panels.PANELS))))

    def __init__(self, library: Library) -> None:
        self._library, table = library, library.kernels
        own = [name for name in table.columns if name not in KERNELS and isinstance(name, str)]
        self._columns = [*_COLUMNS, *own[:_MOST_OWN_COLUMNS]]
        super().__init__(
            table,
            findings.worst_first(table),
            columns=[_heading(table[name]) for name in self._columns],
            filters=[menu("limiter", "Limiter", "All limiters", LIMITERS), checkbox("spills", "Spills only")],
            reads=[*self._columns, "max_occupancy"],
        )

    @property
    def selected(self) -> Kernel | None:
        """The kernel that is shown, or None if no row passes the filters."""
        return None if self.label is None else self._library.kernel(self.label)

    @property
    def filtered(self) -> Library:
        """The kernels that pass the search and the filters, on every page."""
        return self._library[self._matching]

    def _filter(self) -> np.ndarray:
        rows = self._browser.matching(self.search, arch=self.arch, limiter=self.limiter)
        return rows & findings.spilling(self._table) if self.spills else rows

    def _describe_row(self, row: dict[str, Any]) -> dict[str, Any]:
        is_known = pd.notna(row["occupancy"])
        alarming = [name for name in _WARNINGS if pd.notna(row[name]) and row[name] > 0]
        alarming += ["occupancy"] if is_known and row["occupancy"] == 0 else []
        cells = {name: clip(show(row[name]), 90) for name in self._columns}
        cells["limiter"] = cells["limiter"].removesuffix("_size")
        return {
            "cells": list(cells.values()),
            "tones": dict.fromkeys(alarming, "ks-alarming"),
            "style": {
                "--ks-filled": float(row["occupancy"] / row["max_occupancy"]) if is_known else 0,
                "--ks-limiter": style.LIMITER_COLOURS[row["limiter"]] if is_known else "transparent",
            },
        }

    def _describe_selected(self, label: int) -> dict[str, str]:
        kernel = self._library.kernel(label)
        return {"summary": kernel.summary().to_html(), "panel": panels.render(self.tab, kernel)}

    def _draw_overview(self) -> str:
        shown = self._table.loc[self._matching, ["arch", "occupancy", "limiter"]]
        return svg(lambda figure: plot_overview(shown, ax=figure))

    def _summary(self) -> Report:
        return self._library.summary()


def _heading(column: pd.Series) -> dict[str, Any]:
    name = str(column.name)
    return {
        "name": name,
        "label": KERNELS[name].label if name in KERNELS else name,
        "tip": f"{axis_label(name)}: {KERNELS[name].meaning.replace('`', '')}" if name in KERNELS else name,
        "numeric": pd.api.types.is_numeric_dtype(column),
    }
