"""The explorer's instructions tab: the verdict on scratch, the mix, and a listing that marks scratch and loops."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kernscope.analysis import frames, instructions
from kernscope.plots.instructions import plot_instructions
from kernscope.plots.style import VERMILION
from kernscope.report import Block, Report, escape
from kernscope.text import clip, count
from kernscope.widgets.markup import svg

if TYPE_CHECKING:
    from kernscope.kernel import Kernel

MOST_ROWS = 400
_CONTEXT = 2  # instructions on each side of scratch traffic
_DEEPEST_DRAWN = 6
_STYLE = f"""<style>
.ks-code {{ max-height: 460px; overflow: auto; border: 1px solid #8884; border-radius: 4px; }}
.ks-code table {{ width: 100%; margin: 0; border-collapse: collapse; table-layout: auto; color: inherit;
  font: 12px/1.45 var(--jp-code-font-family, monospace); }}
.ks-code table tbody tr {{ border: 0; background: none; }}
.ks-code table :is(td, th) {{ padding: 0 8px; text-align: left; white-space: pre; max-width: none; }}
.ks-code table th {{ position: sticky; top: 0; z-index: 1; padding: 3px 8px;
  background: var(--jp-layout-color2, Canvas); }}
.ks-code table td:not(.ks-op) {{ color: color-mix(in srgb, currentColor 70%, transparent); }}
.ks-code table td.ks-loop {{ color: var(--jp-brand-color1, #0072b2); }}
.ks-code table tbody tr.ks-scratch {{ background: {VERMILION}30; box-shadow: inset 3px 0 {VERMILION}; }}
.ks-code table tr.ks-scratch td:not(.ks-loop) {{ color: inherit; }}
.ks-code table td.ks-gap {{ padding: 1px 8px; background: #8881; font-style: italic; }}
</style>"""


def instructions_html(kernel: Kernel) -> str:
    """Return the tab's HTML, which lists at most `MOST_ROWS` instructions. Raises `KernscopeError` if it cannot."""
    table = kernel.disassemble()
    shown, which = _excerpt(table)
    notes: list[Block] = [f"{which}: disassemble() has all {len(table):,}."] if len(shown) < len(table) else []
    has_lines = bool(table["line"].notna().any())
    headings = ("Offset", "Loops", "Instruction", "Class", *(["Source"] if has_lines else []))
    return (
        Report(
            "", instructions.about_scratch(table, None if pd.isna(kernel.scratch_bytes) else kernel.scratch_bytes)
        ).to_html()
        + svg(lambda figure: plot_instructions(table, ax=figure))
        + Report("", notes).to_html()
        + f"{_STYLE}<div class='ks-code tex2jax_ignore mathjax_ignore' tabindex='0'><table>"
        + f"<thead><tr>{''.join(f'<th>{heading}</th>' for heading in headings)}</tr></thead>"
        + f"<tbody>{''.join(_rows(shown, len(table), has_lines))}</tbody></table></div>"
    )


def _excerpt(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Of a long kernel, take the scratch traffic or else the loops, the deepest first."""
    if len(table) <= MOST_ROWS:
        return table, ""
    depth = frames.numbers(table["loop_depth"])
    scratch = np.flatnonzero(table["class"] == "scratch")
    if len(scratch):
        deepest_first = scratch[np.argsort(-depth[scratch], kind="stable")]
        wanted = pd.unique(
            (deepest_first[:, None] + np.arange(-_CONTEXT, _CONTEXT + 1)).clip(0, len(table) - 1).ravel()
        )
        in_loops = depth[scratch].any()
        wanted = wanted[depth[wanted] > 0] if in_loops else wanted
        which = f"Scratch traffic{' in loops' if in_loops else ''}, with the instructions around it"
    else:
        wanted = np.argsort(-depth, kind="stable")[: np.count_nonzero(depth) or None]
        which = "The instructions in loops" if depth.any() else "The instructions"
    return table.iloc[np.sort(wanted[:MOST_ROWS])], which + (f" (only {MOST_ROWS})" if len(wanted) > MOST_ROWS else "")


def _rows(shown: pd.DataFrame, total: int, has_lines: bool) -> Iterator[str]:
    def gap(skipped: int) -> str:
        return f"<tr><td class='ks-gap' colspan='5'>… {count(skipped, 'instruction')}</td></tr>" if skipped else ""

    following, last_place = 0, ""
    for position, row in zip(shown.index, shown.to_dict("records"), strict=True):
        is_scratch, depth = row["class"] == "scratch", row["loop_depth"]
        text = f"{row['opcode']} {row['operands']}" + ("" if pd.isna(row["target"]) else f"  → {row['target']:#06x}")
        place = "" if pd.isna(row["line"]) else f"{os.path.basename(row['file'])}:{row['line']}"
        quoted = place if pd.isna(row["source"]) else f"{row['line']}: {row['source']}"
        is_news = place != last_place or position != following
        yield (
            f"{gap(position - following)}<tr{' class=ks-scratch' if is_scratch else ''}><td>{row['offset']:#06x}</td>"
            f"<td class='ks-loop'>{'┃' * min(depth, _DEEPEST_DRAWN)}</td>"
            f"<td class='ks-op'>{escape(clip(text, 120))}</td>"
            f"<td>{row['class']}{', in a loop' if is_scratch and depth else ''}</td>"
            + (f"<td>{escape(clip(quoted, 100)) if is_news else ''}</td></tr>" if has_lines else "</tr>")
        )
        following, last_place = position + 1, place
    yield gap(total - following)
