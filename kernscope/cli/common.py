"""What the commands share: exit statuses, options, and ways of writing a table."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# A command that may end in FINDING sets `options.status` before it prints, so that `| head` cannot lose it.
FINE, FINDING, ERROR = 0, 1, 2
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def add_arch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arch", action="append", metavar="GPU", help="only this processor or product; may be repeated"
    )


def write_table(table: pd.DataFrame, form: str) -> None:
    """Write every row as "csv" or "json". In CSV, text that a spreadsheet would run gets a leading apostrophe."""
    from kernscope.text import printable

    if form == "json":
        table.to_json(sys.stdout, orient="records")
        print()
        return

    def as_text(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return f"'{printable(cell)}" if cell.lstrip(" ").startswith(FORMULA_STARTS) else printable(cell)

    texts = table.select_dtypes(exclude=["number", "bool", "boolean"])
    safe = {str(name): column.map(as_text, na_action="ignore") for name, column in texts.items()}
    table.assign(**safe).to_csv(sys.stdout, index=False, lineterminator="\n")
