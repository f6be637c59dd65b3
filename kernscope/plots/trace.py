"""Time against occupancy: which of the kernels that matter leave wave slots empty."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from kernscope.analysis import traces
from kernscope.analysis.frames import truth
from kernscope.errors import UsageError
from kernscope.hardware.occupancy import LIMITERS
from kernscope.plots import style
from kernscope.text import clip, count, listing

_NEEDED = (
    *("calls", "total_ns", "share", "rounds", "last_round_fill"),
    *("max_occupancy", "uses_dynamic_lds", "dynamic_lds_bytes", *traces.KERNEL_KEYS),
)
_NAMED = 8
_UNITS = ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns"))
_NO_OCCUPANCY = {"none": "not in this library", "several": "several kernels match"}
_DOT_WIDTH, _DOT_HEIGHT = 0.042, 0.06  # of a numbered dot, as shares of the axes


def plot_trace(trace: pd.DataFrame, *, ax: Axes | Figure | None = None) -> Axes:
    """Draw a dot for each kernel and occupancy in a `join_trace` table, and list the longest beside them."""
    if missing := [name for name in _NEEDED if name not in trace]:
        raise UsageError(f"Give a trace's path, or rows of join_trace(): this table has no {listing(missing, 3)}.")
    ax = style.axes(ax, 3.5, left=0.75, top=0.65, bottom=0.8, right=4.0)
    if trace["total_ns"].isna().all():
        style.title(ax, "Time against occupancy")
        return style.notice(ax, "The trace records no times." if len(trace) else "The trace has no kernel calls.")
    dots = traces.by_occupancy(trace)
    nanoseconds = dots["total_ns"].to_numpy(float, na_value=0)
    scale, unit = _unit(nanoseconds.max())
    style.title(ax, "Time against occupancy", _subtitle(dots))

    slots = int(dots["max_occupancy"].max()) if dots["max_occupancy"].notna().any() else 8
    unknown_at = slots * 1.16
    is_known = dots["occupancy"].notna().to_numpy()
    x, y = dots["occupancy"].to_numpy(float, na_value=unknown_at, copy=True), nanoseconds / scale
    right, top = slots * (1.08 if is_known.all() else 1.27), y.max() * 1.08 or 1
    colours = np.array([*(style.LIMITER_COLOURS[name] for name in LIMITERS), "#ffffff"])
    fill = colours[pd.Categorical(dots["limiter"], LIMITERS).codes]
    edge: Any = np.where(is_known, fill, style.GREY)
    moved = _side_by_side(x[:_NAMED] / right, y[:_NAMED] / top) * right
    ax.hlines(y[:_NAMED], x[:_NAMED], moved, color=style.GREY, linewidth=1)
    x[:_NAMED] = moved
    for part, size, alpha in ((slice(_NAMED, None), 18, 0.7), (slice(_NAMED), 170, 1)):
        ax.scatter(x[part], y[part], size, fill[part], edgecolors=edge[part], alpha=alpha, clip_on=False, zorder=3)
    for index, dot in enumerate(dots.head(_NAMED).itertuples()):
        number: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": style.ON_FILL, "zorder": 4}
        ax.text(x[index], y[index], str(index + 1), fontsize=style.SMALL, fontweight="bold", **number)
        _list(ax, index, dot)

    style.tidy(ax)
    ticks: dict[float, str] = {waves: str(waves) for waves in range(0, slots + 1, 1 if slots <= 10 else 2)}
    ticks |= {} if is_known.all() else {unknown_at: "unknown"}
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(xlim=(0, right), ylim=(0, top))
    ax.yaxis.set_major_locator(MaxNLocator(6))
    ax.grid(axis="x", color=style.GREY, alpha=0.2, linewidth=0.6)
    ax.set_xlabel("Occupancy of the real launch (waves per SIMD)", fontsize=style.NORMAL)
    ax.set_ylabel(f"Total time ({unit})", fontsize=style.NORMAL)
    present = [name for name in LIMITERS if (dots["limiter"] == name).any()]
    style.legend(
        ax, [Patch(color=style.LIMITER_COLOURS[name], label=style.LIMITER_LABELS[name]) for name in present], below=38
    )
    return ax


def _unit(nanoseconds: float) -> tuple[float, str]:
    return next((pair for pair in _UNITS if nanoseconds >= pair[0]), _UNITS[-1])


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 0.9999999 else f"{share:.0%}"


def _subtitle(dots: pd.DataFrame) -> str:
    total = float(dots["total_ns"].sum())
    scale, unit = _unit(total)
    words = f"{count(int(dots['calls'].sum()), 'call')}, {total / scale:.3g} {unit} in all"
    if unknown := dots["total_ns"][dots["occupancy"].isna()].sum():
        words += f"; occupancy is unknown for {_percent(unknown / total)} of that time"
    if (truth(dots["uses_dynamic_lds"]) & dots["dynamic_lds_bytes"].isna()).any():
        words += "; dynamic LDS that the trace does not record is taken as 0"
    return words


def _side_by_side(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Move each dot that would cover an earlier one to the nearest free place beside it."""
    placed = x.copy()
    for index in range(len(x)):
        beside = placed[:index][np.abs(y[:index] - y[index]) < _DOT_HEIGHT]
        places = (x[index] + side * step * _DOT_WIDTH for step in range(2 * len(x)) for side in (-1, 1))
        placed[index] = next(at for at in places if 0 <= at <= 1 and (np.abs(beside - at) > 0.8 * _DOT_WIDTH).all())
    return placed


def _list(ax: Axes, index: int, dot: Any) -> None:
    facts = [_percent(dot.share)] if pd.notna(dot.share) else []
    if pd.isna(dot.occupancy):
        facts.append(_NO_OCCUPANCY.get(dot.match, "occupancy unknown"))
    else:
        facts.append(
            f"{dot.occupancy:g} {'wave' if dot.occupancy == 1 else 'waves'} at {count(dot.workgroup_size, 'thread')}"
        )
    if dot.match == "differs":
        facts.append("traced from another build")
    elif dot.shapes > 1:
        facts.append(count(dot.shapes, "launch shape"))
    elif pd.notna(dot.rounds):
        fill = _percent(dot.last_round_fill)
        facts.append(f"fills {fill} of the GPU" if dot.rounds == 1 else f"{dot.rounds:,} rounds, last {fill} full")
    place: dict[str, Any] = {"xy": (1, 1 - index / _NAMED), "xycoords": "axes fraction", "textcoords": "offset points"}
    ax.annotate(str(index + 1), xytext=(14, 0), va="top", fontsize=style.NORMAL, fontweight="bold", **place)
    ax.annotate(
        style.plain(clip(dot.name, 52)), xytext=(27, -1), va="top", family="monospace", size=style.SMALL, **place
    )
    ax.annotate(" · ".join(facts), xytext=(27, -12), va="top", fontsize=style.SMALL, alpha=0.75, **place)
