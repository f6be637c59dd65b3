"""A short document of sentences and tables that prints as text, shows as HTML and exports as Markdown.

Everything in it is treated as plain text, so names from a user's file are safe in all three.
"""

import html
import re
import shutil
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from kernscope.text import clip, printable, show

LONGEST_CELL = 90
_NARROWEST_TEXT_COLUMN = 24  # holds any target


@dataclass(frozen=True)
class Point:
    """A bullet, with its first words in bold."""

    lead: str
    text: str = ""

    def __str__(self) -> str:
        return f"{self.lead} {self.text}".strip()


Block: TypeAlias = str | Point | pd.DataFrame


class Report:
    """A title and blocks: a string is a paragraph, a `Point` a bullet, a DataFrame a table without its index."""

    def __init__(self, title: str, blocks: Iterable[Block] = ()) -> None:
        self.title = printable(title)
        self.blocks = list(blocks)

    def to_text(self, width: int | None = None) -> str:
        """Return plain text that fits `width` columns, by default the terminal's."""
        width = max(width or shutil.get_terminal_size((120, 24)).columns, 20)
        lines = textwrap.wrap(self.title, width)
        for previous, block in zip([None, *self.blocks], self.blocks, strict=False):
            if not (isinstance(block, Point) and isinstance(previous, Point)):
                lines.append("")
            if isinstance(block, pd.DataFrame):
                lines += _text_table(block, width)
            else:
                first, rest = ("- ", "  ") if isinstance(block, Point) else ("", "")
                lines += textwrap.wrap(
                    printable(str(block)), width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
                )
        return "\n".join(lines).lstrip("\n")

    def to_html(self) -> str:
        """Return HTML that takes its colours from the page."""
        parts = [f"<div style='font-weight:600;font-size:1.1em'>{escape(self.title)}</div>"] if self.title else []
        for block in self.blocks:
            if isinstance(block, pd.DataFrame):
                parts.append(_html_table(block))
            elif isinstance(block, Point):
                style = "display:list-item;margin:2px 0 2px 1.4em"
                parts.append(f"<div style='{style}'><b>{escape(block.lead)}</b> {escape(block.text)}</div>")
            else:
                parts.append(f"<div style='margin:6px 0'>{escape(block)}</div>")
        # The two classes keep MathJax away from dollar signs in names.
        return f"<div class='tex2jax_ignore mathjax_ignore' style='overflow-wrap:anywhere'>{''.join(parts)}</div>"

    def to_markdown(self) -> str:
        """Return GitHub-flavoured Markdown."""
        parts = [f"### {_markdown(self.title)}"]
        for block in self.blocks:
            if isinstance(block, pd.DataFrame):
                parts.append(_markdown_table(block))
            elif isinstance(block, Point):
                parts.append(f"- **{_markdown(block.lead)}** {_markdown(block.text)}".rstrip())
            else:
                parts.append(_markdown(block))
        return "\n\n".join(parts) + "\n"

    def __repr__(self) -> str:
        return self.to_text()

    def __contains__(self, words: str) -> bool:
        return words in self.to_text(width=1_000_000)

    def _repr_html_(self) -> str:
        return self.to_html()


def escape(text: str) -> str:
    """Make text safe inside an HTML element or attribute."""
    return html.escape(printable(text))


def _columns(table: pd.DataFrame) -> list[tuple[list[str], bool]]:
    """Return each column as its heading and cells, and whether it is numeric."""
    return [
        ([printable(str(name)), *(clip(show(value), LONGEST_CELL) for value in column)], _is_number(column))
        for name, column in table.items()
    ]


def _is_number(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _text_table(table: pd.DataFrame, width: int) -> list[str]:
    """Lay a table out. To fit, narrow the widest text, then leave out what `attrs["spare"]` names, then the right."""
    columns = _columns(table)
    sizes = [max(map(len, cells)) for cells, _ in columns]
    least = [
        size if numeric else min(size, max(_NARROWEST_TEXT_COLUMN, size // 3))
        for size, (_, numeric) in zip(sizes, columns, strict=True)
    ]
    spare = list(table.attrs.get("spare", ()))
    while len(least) > 1 and sum(least) + 2 * len(least) - 2 > width:
        index = [cells[0] for cells, _ in columns].index(spare.pop(0)) if spare else -1
        del columns[index], sizes[index], least[index]
    for _ in range(sum(sizes) + 2 * len(sizes) - 2 - width):
        sizes[max(range(len(sizes)), key=lambda i: sizes[i] - least[i])] -= 1
    laid = [
        [cell.rjust(size) if numeric else clip(cell, size).ljust(size) for cell in cells]
        for size, (cells, numeric) in zip(sizes, columns, strict=True)
    ]
    return ["  ".join(row).rstrip() for row in zip(*laid, strict=True)]


def _html_table(table: pd.DataFrame) -> str:
    laid = []
    for (heading, *cells), numeric in _columns(table):
        wraps = not numeric and max(map(len, cells), default=0) > 20
        style = f"padding:2px 7px;text-align:{'right' if numeric else 'left'}"
        laid.append([f"<th style='{style};vertical-align:bottom;overflow-wrap:normal'>{escape(heading)}</th>"])
        style += ";min-width:12em" if wraps else ";white-space:nowrap"
        laid[-1] += [f"<td style='{style}'>{escape(cell)}</td>" for cell in cells]
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*laid, strict=True))
    return f"<table style='margin:6px 0;table-layout:auto'><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"


def _markdown(text: str) -> str:
    """Quote each word that Markdown or GitHub could act on (links, mentions, maths, markup) as code."""

    def quote(word: re.Match[str]) -> str:
        fence = "`" * (max(map(len, re.findall("`+", word[0])), default=0) + 1)
        pad = " " if len(fence) > 1 else ""
        return f"{fence}{pad}{word[0]}{pad}{fence}"

    active = r"[\\`*_\[\]<>&|~$@#!]|:\S|www\."
    quoted = re.sub(rf"(?<!\S)(?=\S*?(?:{active}))\S+(?: (?=\S*?(?:{active}))\S+)*", quote, printable(text).strip())
    return re.sub(r"^(\d*)([-+.)=])(?= |$|\2)", r"\1\\\2", quoted)


def _markdown_table(table: pd.DataFrame) -> str:
    laid = []
    for cells, numeric in _columns(table):
        heading, *body = (_markdown(cell).replace("|", "\\|") for cell in cells)
        laid.append([heading, "--:" if numeric else "---", *body])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*laid, strict=True))
