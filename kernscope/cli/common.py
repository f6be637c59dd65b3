"""What the commands share: exit statuses, options, and ways of writing a result."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from kernscope.report import Report

# A command that may end in FINDING sets `options.status` before it prints, so that `| head` cannot lose it.
FINE, FINDING, ERROR = 0, 1, 2


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file, folder or glob")


def add_selection(parser: argparse.ArgumentParser) -> None:
    add_arch(parser)
    parser.add_argument("--query", metavar="EXPRESSION", help='only these kernels, such as "scratch_bytes > 0"')


def add_arch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arch", action="append", metavar="GPU", help="only this processor or product; may be repeated"
    )


def add_launch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workgroup-size", type=int, metavar="THREADS", help="work occupancy out for this launch")
    parser.add_argument("--dynamic-lds-bytes", type=int, metavar="BYTES", help="LDS that the launch adds")


def launch_of(options: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments for `launch` that were given."""
    names = ("workgroup_size", "dynamic_lds_bytes")
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def add_worst(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument("--worst", type=int, default=default, metavar="N", help=f"kernels to list (default: {default})")


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "csv", "json"),
        default="text",
        help="markdown is for a pull request; csv and json hold every row",
    )


def write(form: str, report: Report, table: pd.DataFrame) -> None:
    """Write the report, or for "csv" and "json" the table."""
    from kernscope.analysis.saved import write_csv

    if form == "csv":
        write_csv(table, sys.stdout)
    elif form == "json":
        print(table.to_json(orient="records"))
    else:
        print(report.to_markdown().rstrip() if form == "markdown" else report.to_text())
