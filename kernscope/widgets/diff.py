"""The explorer of a Diff: the pairs in a table, and the two kernels side by side."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import traitlets

from kernscope.analysis import changes, diff_summary, selection, summary
from kernscope.analysis.case import Row, why_unknown
from kernscope.analysis.explain import explain
from kernscope.analysis.frames import truth
from kernscope.columns import KERNELS, axis_label
from kernscope.errors import KernscopeError
from kernscope.plots.diff import plot_occupancy_square, plot_totals
from kernscope.report import Report, escape
from kernscope.text import clip, show
from kernscope.widgets.markup import svg
from kernscope.widgets.table import TableExplorer, checkbox, menu, synced

if TYPE_CHECKING:
    from kernscope.comparing import Diff, Pair

_TEXT_COLUMNS = {
    "name": ("Kernel", "Its name in the new build"),
    "target": ("Target", "Its target in the new build"),
    "status": ("Status", "Hurt if any figure is worse, whatever it gained elsewhere"),
}
_TONES = {"hurt": "ks-alarming", "helped": "ks-welcome", "same": "ks-quiet"}
_SIDES = ("old", "new")
_TABS = ("Occupancy", "Figures", "Arguments", "Explanation")


class DiffExplorer(TableExplorer):
    """Browse a Diff. Every control is an attribute that Python can read and set.

    Attributes
    ----------
    search, arch, status, harm, layout_changed
        The filters; empty or False lets all through.
    sort_by, descending, page, page_size
        A column of the diff's table, or empty for the worst first; and the page, from 0.
    selected, filtered
        The Pair that is shown, and the rows of the table that pass the filters.
    """

    _KIND = "ks-diff"

    status = synced(traitlets.Enum(("", *changes.STATUSES), ""))
    harm = synced(traitlets.Enum(("", *changes.HARMS), ""))
    layout_changed = synced(traitlets.Bool())
    tab = synced(traitlets.Enum(_TABS, _TABS[0]))

    def __init__(self, diff: Diff) -> None:
        self._diff, table = diff, diff.table
        texts = [{"name": name, "label": label, "tip": tip} for name, (label, tip) in _TEXT_COLUMNS.items()]
        figures = [
            {"name": f"delta_{name}", "label": KERNELS[name].label, "tip": f"{axis_label(name)}. Sorts by the change"}
            for name in changes.MAIN
        ]
        self._losses = {name: changes.loss(table, name) for name in changes.MAIN}
        super().__init__(
            table.assign(position=np.arange(len(table))),
            np.arange(len(table)),
            columns=[column | {"numeric": column in figures} for column in (*texts, *figures)],
            filters=[
                menu("status", "Status", "Any status", changes.STATUSES),
                menu("harm", "Harm", "Any harm", changes.HARMS),
                checkbox("layout_changed", "New layout"),
            ],
            reads=[*_TEXT_COLUMNS, "position", "ambiguous", *(f"{s}_{name}" for s in _SIDES for name in changes.MAIN)],
        )

    @property
    def selected(self) -> Pair | None:
        """The old and the new kernel that are shown, or None if no row passes the filters."""
        return None if self.label is None else self._diff.pair(self.label)

    @property
    def filtered(self) -> pd.DataFrame:
        """The rows of the diff's table that pass the search and the filters, on every page."""
        return self._diff.table[self._matching]

    def _filter(self) -> np.ndarray:
        rows = self._browser.matching(self.search, arch=self.arch, status=self.status, harm=self.harm)
        return rows & truth(self._table["layout_changed"]) if self.layout_changed else rows

    def _describe_row(self, row: dict[str, Any]) -> dict[str, Any]:
        sides = {"added": ["new"], "removed": ["old"]}.get(row["status"], _SIDES)
        cells = [clip(show(row["name"]), 90), show(row["target"]), row["status"] + "?" * bool(row["ambiguous"])]
        tones = {"status": _TONES[row["status"]]} if row["status"] in _TONES else {}
        for name in changes.MAIN:
            cells.append("\n→ ".join(dict.fromkeys(show(row[f"{side}_{name}"]) for side in sides)))
            loss = self._losses[name][row["position"]]
            tones[f"delta_{name}"] = "ks-alarming" if loss > 0 else "ks-welcome" if loss < 0 else "ks-quiet"
        return {"cells": cells, "tones": tones, "style": {}}

    def _describe_selected(self, label: int) -> dict[str, str]:
        row, pair = self._table.loc[label], self._diff.pair(label)
        try:
            if self.tab == "Figures":
                panel = Report("", [diff_summary.figures_of(row)]).to_html()
            elif self.tab == "Arguments":
                panel = _arguments(pair)
            else:
                panel = _side_by_side(pair, _occupancy if self.tab == "Occupancy" else _explanation)
        except KernscopeError as error:
            panel = Report("", [str(error)]).to_html()
        return {"summary": diff_summary.of_pair(row).to_html(), "panel": panel}

    def _draw_overview(self) -> str:
        return svg(lambda figure: plot_totals(self.filtered, ax=figure))

    def _summary(self) -> Report:
        return self._diff.summary()


def _side_by_side(pair: Pair, describe: Callable[[Row], str]) -> str:
    halves = []
    for side, kernel in zip(("Old", "New"), pair, strict=True):
        if kernel is None:
            halves.append(f"<div><h5>{side}</h5>No kernel.</div>")
            continue
        cells = kernel if isinstance(kernel, pd.Series) else kernel.row
        row = selection.row_of(cells.to_frame(0).T, 0)
        halves.append(f"<div><h5>{side} <span>{escape(clip(row['file'] or '', 48))}</span></h5>{describe(row)}</div>")
    return f"<div class='ks-sides'>{''.join(halves)}</div>"


def _occupancy(row: Row) -> str:
    charts = "" if why_unknown(row) else svg(lambda figure: plot_occupancy_square(row, figure))
    return charts + Report("", summary.points_about(row)).to_html()


def _explanation(row: Row) -> str:
    return Report("", explain(row).blocks).to_html()


def _arguments(pair: Pair) -> str:
    """Draw the old segment above the new one, with the differences marked."""
    saved = [side for side, kernel in zip(_SIDES, pair, strict=True) if isinstance(kernel, pd.Series)]
    kernels: list[Any] = [kernel for kernel in pair if kernel is not None and not isinstance(kernel, pd.Series)]
    notes = [f"The {side} build is a saved table, which does not keep the arguments." for side in saved]
    notes += ["The old segment is above the new one."] * (len(kernels) == 2)
    picture = svg(lambda figure: kernels[0].plot_kernargs(*kernels[1:], ax=figure, title=False)) if kernels else ""
    return Report("", notes).to_html() + picture
