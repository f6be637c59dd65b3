"""Search, filter, sort and page a table of any size, without copying it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kernscope.analysis.selection import Search


class Browser:
    """Keeps what is slow to work out: the search index, the last search, and each sort order.

    The table has the columns `name`, `signature` and `symbol`. `worst_first` is its rows' positions in that order.
    """

    def __init__(self, table: pd.DataFrame, worst_first: np.ndarray) -> None:
        self._table, self._worst_first = table, worst_first
        self._orders: dict[tuple[str, bool], np.ndarray] = {}
        self._searched = ("", np.ones(len(table), bool))

    @cached_property
    def _search(self) -> Search:
        return Search(self._table)

    def matching(self, words: str, **equal_to: Any) -> np.ndarray:
        """Return which rows pass the search and the filters. An empty filter lets all through."""
        if words != self._searched[0]:
            self._searched = (words, self._search(words))
        rows = self._searched[1]
        for name, value in equal_to.items():
            if value:
                rows = rows & (self._table[name] == value).to_numpy()
        return rows

    def order(self, column: str, descending: bool) -> np.ndarray:
        """Return the rows' positions sorted by a column, with NA last; without a column, the worst first."""
        if not column:
            return self._worst_first
        if (column, descending) not in self._orders:
            values = self._table[column].reset_index(drop=True)
            order = values.sort_values(ascending=not descending, kind="stable").index.to_numpy()
            self._orders[column, descending] = order
        return self._orders[column, descending]
