"""What the explorers share. The table stays in Python; the page gets one screenful, and asks for pictures when idle."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import anywidget
import numpy as np
import pandas as pd
import traitlets

from kernscope.analysis import summary
from kernscope.analysis.browsing import Browser
from kernscope.errors import UsageError
from kernscope.hardware import targets
from kernscope.report import Report
from kernscope.text import clip, printable
from kernscope.widgets.markup import static


def synced(trait: Any) -> Any:
    """Mark a trait as one that the page sees."""
    return trait.tag(sync=True)


def menu(name: str, label: str, everything: str, values: Iterable[str]) -> dict[str, Any]:
    """Describe a filter that is a drop-down list. `name` is its trait."""
    return {"name": name, "label": label, "everything": everything, "values": list(values)}


def checkbox(name: str, label: str) -> dict[str, Any]:
    """Describe a filter that is on or off."""
    return {"name": name, "label": label}


class TableExplorer(anywidget.AnyWidget):
    """A table of kernels with search, filters and pages, above the selected row's tabs and an overview.

    A subclass adds a trait for each of its filters and one named `tab`, and the methods at the end.
    """

    _esm = static("tooltip.js", "explorer.js")
    _css = static("common.css", "explorer.css")
    _KIND: ClassVar[str]  # a class for the style sheet

    search = synced(traitlets.Unicode())
    arch = synced(traitlets.Unicode())
    sort_by = synced(traitlets.Unicode())
    descending = synced(traitlets.Bool())
    page = traitlets.Int(0)
    page_size = traitlets.Int(8, min=1)
    label = traitlets.Int(None, allow_none=True)
    tab: Any

    _choices = synced(traitlets.Dict())
    _view = synced(traitlets.Dict())
    _detail = synced(traitlets.Dict())
    _overview = synced(traitlets.Unicode())

    def __init__(
        self,
        table: pd.DataFrame,
        worst_first: np.ndarray,
        *,
        columns: Sequence[dict[str, Any]],
        filters: Sequence[dict[str, Any]],
        reads: Iterable[str],
    ) -> None:
        """`columns` describes the headings, and `reads` names the columns that `_describe_row` needs."""
        self._table, self._browser, self._reads = table, Browser(table, worst_first), {*reads, "signature"}
        self._archs = summary.in_order([str(name) for name in table["arch"].dropna().unique()])
        filters = [menu("arch", "Processor", "All processors", self._archs), *filters]
        self._filters = ["search", *(described["name"] for described in filters)]
        self._drawn: dict[str, object] = {}
        tabs = list(type(self).tab.values)
        super().__init__(_choices={"kind": self._KIND, "columns": columns, "filters": filters, "tabs": tabs})
        self._select_rows()
        self.draw()
        self.observe(self._select_rows, [*self._filters, "sort_by", "descending", "page_size"])
        self.observe(self._show_page, ["page", "label"])
        self.on_msg(self._on_message)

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
            self._detail = {} if self.label is None else self._describe_selected(self.label)
        if self._is_stale("overview", [getattr(self, name) for name in self._filters]):
            self._overview = self._draw_overview()

    def _is_stale(self, picture: str, state: object) -> bool:
        before, self._drawn[picture] = self._drawn.get(picture), state
        return before != state

    @traitlets.validate("arch")
    def _check_arch(self, proposal: Any) -> str:
        return proposal.value if proposal.value in ("", *self._archs) else targets.parse(proposal.value).arch

    @traitlets.validate("sort_by")
    def _check_column(self, proposal: Any) -> str:
        if proposal.value and proposal.value not in self._table:
            raise UsageError(f"There is no column {proposal.value!r} to sort by.")
        return proposal.value

    @traitlets.validate("label")
    def _check_label(self, proposal: Any) -> int | None:
        if proposal.value is not None and proposal.value not in self._table.index:
            raise UsageError(f"There is no row with the label {proposal.value}.")
        return proposal.value

    @traitlets.validate("page")
    def _check_page(self, proposal: Any) -> int:
        return min(max(proposal.value, 0), max(len(self._labels) - 1, 0) // self.page_size)

    def _on_message(self, widget: object, message: dict[str, Any], buffers: object) -> None:
        """The page sends intentions, not positions, so that quick key presses cannot overtake each other."""
        if "step" in message:
            self.step(message["step"])
        elif "turn" in message:
            self.page += message["turn"]
        elif "select" in message:
            self.label = message["select"]
        else:
            try:
                self.draw()
            finally:
                self.send({"drawn": True})

    def _select_rows(self, change: object = None) -> None:
        self._matching = self._filter()
        order = self._browser.order(self.sort_by, self.descending)
        self._labels = self._table.index.to_numpy()[order[self._matching[order]]]
        with self.hold_sync():
            self.page = 0
            if self.label not in self._labels[: self.page_size].tolist():
                self.label = int(self._labels[0]) if len(self._labels) else None
            self._show_page()

    def _show_page(self, change: object = None) -> None:
        start = self.page * self.page_size
        labels = self._labels[start : start + self.page_size]
        positions = self._table.index.get_indexer(pd.Index(labels))
        cells = {name: list(self._table[name].array.take(positions)) for name in self._reads}
        rows = [
            self._describe_row({name: column[i] for name, column in cells.items()})
            | {"label": label, "tip": f"Row {label}: {clip(printable(cells['signature'][i]), 600)}"}
            for i, label in enumerate(labels.tolist())
        ]
        self._view = {
            "rows": rows,
            "start": start,
            "matching": len(self._labels),
            "total": len(self._table),
            "selected": self.label,
        }

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Where no widget runs, as in an exported notebook, show the summary."""
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        report = self._summary()
        return data | {"text/plain": report.to_text(), "text/html": report.to_html()}, metadata

    def _filter(self) -> np.ndarray:
        """Return which rows pass the search and the filters."""
        raise NotImplementedError

    def _describe_row(self, row: dict[str, Any]) -> dict[str, Any]:
        """Return `cells`, as text; `tones`, a class for some columns; and `style`, variables for the style sheet."""
        raise NotImplementedError

    def _describe_selected(self, label: int) -> dict[str, str]:
        """Return `summary` and `panel`, as HTML."""
        raise NotImplementedError

    def _draw_overview(self) -> str:
        raise NotImplementedError

    def _summary(self) -> Report:
        raise NotImplementedError
