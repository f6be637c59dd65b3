"""A byte map of a kernarg segment."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from kernscope.plots import style
from kernscope.text import clip, count

# Fills are light in both themes, and those that hold no argument are hatched, so colour is never the only cue.
LOOKS: dict[str, dict[str, Any]] = {
    "pointer": {"facecolor": "#9fd3f2"},
    "value": {"facecolor": "#f5cf7a"},
    "hidden": {"facecolor": "#d9d2e0"},
    "padding": {"facecolor": "none", "edgecolor": style.VERMILION, "hatch": "////"},
    "reserved": {"facecolor": "none", "edgecolor": style.GREY, "hatch": "..."},
}
_ROW_INCHES = 0.36
_CHARACTERS_PER_INCH = 15.5


def plot_kernargs(layout: pd.DataFrame, title: str, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a layout in rows. Rows that lie wholly inside one long piece are drawn once."""
    size = int(layout["size"].sum())
    per_row = 8 if size <= 16 else 16 if size <= 64 else 32 if len(layout) <= 256 else 64
    edges = [*layout["offset"], *(layout["offset"] + layout["size"] - 1)]
    marked = {edge // per_row for edge in edges}
    rows = sorted(marked | {row + 1 for row in marked if (row + 1) * per_row < size})
    ax = style.axes(ax, max(len(rows), 1) * _ROW_INCHES, left=0.55, top=0.85 if title else 0.55, bottom=0.35, right=0.2)
    is_recorded = bool(layout["role"].notna().all())
    style.title(ax, clip(title, 95), _totals(layout) if size and is_recorded else "", above=20)
    if not size or not is_recorded:
        return style.notice(ax, "The file does not record this kernel's arguments, or it has none.")

    characters_per_byte = ax.bbox.width / ax.figure.dpi * _CHARACTERS_PER_INCH / per_row
    seen = set()
    for piece in layout.itertuples():
        seen.add(_look(piece))
        _draw_piece(ax, piece, rows, per_row, characters_per_byte)
    ax.set(xlim=(0, per_row), ylim=(len(rows), 0))
    ax.set_xticks(range(0, per_row, max(per_row // 8, 1)), [f"+{n}" for n in range(0, per_row, max(per_row // 8, 1))])
    folded = [after - row > 1 for row, after in zip(rows, [*rows[1:], rows[-1]], strict=True)]
    labels = [f"{row * per_row}{' ⋮' if is_folded else ''}" for row, is_folded in zip(rows, folded, strict=True)]
    ax.set_yticks([index + 0.5 for index in range(len(rows))], labels)
    ax.spines[:].set_visible(False)
    ax.tick_params(
        top=True, labeltop=True, bottom=False, labelbottom=False, left=False, color=style.GREY, labelsize=style.SMALL
    )
    style.legend(ax, [Patch(label=name, linewidth=0, **look) for name, look in LOOKS.items() if name in seen], below=6)
    return ax


def _totals(layout: pd.DataFrame) -> str:
    sizes = layout.groupby("role", sort=False)["size"].sum()
    return f"{count(sizes.sum(), 'byte')} of kernel arguments: " + ", ".join(
        f"{size:,} {role}" for role, size in sizes.items()
    )


def _look(piece: Any) -> str:
    return piece.role if piece.role != "explicit" else "value" if piece.kind == "by_value" else "pointer"


def _draw_piece(ax: Axes, piece: Any, rows: list[int], per_row: int, characters_per_byte: float) -> None:
    end = piece.offset + piece.size
    parts = [
        (max(piece.offset - row * per_row, 0), min(end - row * per_row, per_row), index)
        for index, row in enumerate(rows)
        if piece.offset < (row + 1) * per_row and end > row * per_row
    ]
    details = [piece.name, *(str(text) for text in (piece.type, piece.kind) if pd.notna(text))]
    gap = per_row * 0.0015
    for start, stop, index in parts:
        box = Rectangle((start + gap, index + 0.05), stop - start - 2 * gap, 0.9, linewidth=0, **LOOKS[_look(piece)])
        style.hover(
            ax.add_artist(box),
            "\n".join([*dict.fromkeys(details), f"offset {piece.offset}, {count(piece.size, 'byte')}"]),
        )
    if piece.role in ("explicit", "hidden"):
        start, stop, index = max(parts, key=lambda part: part[1] - part[0])
        width = max(int((stop - start) * characters_per_byte), 2)
        name = piece.name.removeprefix("hidden_").replace("_", " ") if piece.role == "hidden" else piece.name
        lines = textwrap.wrap(name, width) if piece.role == "hidden" else [name, f"{piece.size:,} B"]
        label = "\n".join(style.plain(clip(line, width)) for line in lines[:1] + lines[1:][-1:])
        ax.text((start + stop) / 2, index + 0.52, label, ha="center", va="center", fontsize=7.5, color=style.ON_FILL)
