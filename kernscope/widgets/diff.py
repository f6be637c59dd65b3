"""The explorer of a Diff: the pairs in a table, and the two kernels side by side."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import traitlets

from kernscope.analysis import changes, diff_summary, findings, selection
from kernscope.analysis.case import Row, why_unknown
from kernscope.analysis.explain import explain
from kernscope.analysis.frames import truth
from kernscope.columns import KERNELS, axis_label
from kernscope.errors import KernscopeError, NotRecordedError
from kernscope.plots.diff import plot_occupancy_square, plot_totals
from kernscope.report import Point, Report, escape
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
_LISTED = (*changes.FIGURES, "limiter", "wgp_mode", "explicit_args", "layout_id")


def _occupancy(row: Row, kernel: Any) -> str:
    occupancy = Point("Occupancy:", f"{findings.occupancy_in_words(row).removeprefix('occupancy ')}.")
    charts = "" if why_unknown(row) else svg(lambda figure: plot_occupancy_square(row, figure))
    return charts + Report("", [occupancy, *findings.about_kernel(row)]).to_html()


def _figures(row: Row, kernel: Any) -> str:
    names = [name for name in _LISTED if name in row]
    table = pd.DataFrame({"Figure": map(axis_label, names), "Value": [show(row[name]) for name in names]})
    return Report("", [table]).to_html()


def _arguments(row: Row, kernel: Any) -> str:
    if isinstance(kernel, pd.Series):
        raise NotRecordedError("A saved table keeps the layout's size and digest, but not the arguments.")
    layout = pd.DataFrame(kernel.layout())[["offset", "size", "name", "type"]]
    return Report(
        "", [layout.rename(columns=str.capitalize) if len(layout) else "No arguments are recorded."]
    ).to_html()


# Each is given a row of `kernels`, and the Kernel or the row of a saved table.
_PANELS: dict[str, Callable[[Row, Any], str]] = {
    "Occupancy": _occupancy,
    "Figures": _figures,
    "Arguments": _arguments,
    "Explanation": lambda row, kernel: Report("", explain(row).blocks).to_html(),
}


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
    tab = synced(traitlets.Enum(tuple(_PANELS), next(iter(_PANELS))))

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
                checkbox("layout_changed", "Arguments changed"),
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
            cells.append(" → ".join(dict.fromkeys(show(row[f"{side}_{name}"]) for side in sides)))
            loss = self._losses[name][row["position"]]
            tones[f"delta_{name}"] = "ks-alarming" if loss > 0 else "ks-welcome" if loss < 0 else "ks-quiet"
        return {"cells": cells, "tones": tones, "style": {}}

    def _describe_selected(self, label: int) -> dict[str, str]:
        halves = "".join(map(self._half, _SIDES, self._diff.pair(label)))
        verdict = diff_summary.of_pair(self._table.loc[label])
        return {"summary": verdict.to_html(), "panel": f"<div class='ks-sides'>{halves}</div>"}

    def _half(self, side: str, kernel: Any) -> str:
        if kernel is None:
            return f"<div><h5>{side.capitalize()}</h5>No kernel.</div>"
        table = (kernel if isinstance(kernel, pd.Series) else kernel.row).to_frame().T
        row = selection.row_of(table, table.index[0])
        try:
            body = _PANELS[self.tab](row, kernel)
        except KernscopeError as error:
            body = Report("", [str(error)]).to_html()
        return f"<div><h5>{side.capitalize()} <span>{escape(clip(row['file'] or '', 56))}</span></h5>{body}</div>"

    def _draw_overview(self) -> str:
        return svg(lambda figure: plot_totals(self.filtered, ax=figure))

    def _summary(self) -> Report:
        return self._diff.summary()
