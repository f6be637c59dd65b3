"""Small pieces of wording that messages, reports and plots share."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

UNKNOWN = "–"


def printable(text: str) -> str:
    """Spell out control characters, so that text from a file cannot steer a terminal or break a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def clip(text: str, width: int) -> str:
    """Cut the middle out of text that is longer than `width`: kernel names differ at both ends."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def show(value: Any) -> str:
    """Write one cell of a table for people."""
    if pd.isna(value):
        return UNKNOWN
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_number(value):
        return f"{value:,.2f}".rstrip("0").rstrip(".") if pd.api.types.is_float(value) else f"{value:,}"
    return printable(str(value))


def count(number: Any, noun: str) -> str:
    """Return "1 kernel" or "1,024 kernels"."""
    return f"{show(number)} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[str], most: int = 12) -> str:
    """Return "a, b and c", or "a, b and 7 more"."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def byte_size(size: float) -> str:
    """Return "512 B", "1.5 KiB" or "1.2 GiB"."""
    power = min(max(int(size).bit_length() - 1, 0) // 10, 3)
    return f"{show(round(size / 1024**power, 1))} {('B', 'KiB', 'MiB', 'GiB')[power]}"
