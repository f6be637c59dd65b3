"""The table of a diff: old and new figures side by side, judged and ranked by harm."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.names import display_names
from kernscope.analysis.pairing import WAYS, Pairs
from kernscope.columns import BOOL, FLOAT, KERNELS
from kernscope.text import show

STATUSES = ("hurt", "added", "removed", "helped", "same")
HARMS = ("cannot launch", "spills or scratch", "lost waves", "more resources")  # the gravest first
CANNOT_LAUNCH, SPILLS, LOST_WAVES, RESOURCES = HARMS


class Figure(NamedTuple):
    harm: str | None  # of a change for the worse; None if a change is reported, but not judged
    stands_in_for: str | None = None  # it counts only where that figure cannot be compared


FIGURES = {
    "occupancy": Figure(LOST_WAVES),
    "vgpr_spills": Figure(SPILLS),
    "sgpr_spills": Figure(SPILLS),
    "scratch_bytes": Figure(SPILLS),
    "allocated_scratch_bytes": Figure(SPILLS, "scratch_bytes"),
    "dynamic_stack": Figure(SPILLS),
    "vgprs": Figure(RESOURCES),
    "allocated_vgprs": Figure(RESOURCES, "vgprs"),
    "gprs": Figure(RESOURCES, "vgprs"),
    "stack_entries": Figure(RESOURCES, "vgprs"),
    "sgprs": Figure(RESOURCES),
    "allocated_sgprs": Figure(RESOURCES, "sgprs"),
    "lds_bytes": Figure(RESOURCES),
    "allocated_lds_bytes": Figure(RESOURCES, "lds_bytes"),
    "max_occupancy": Figure(None),
    "agprs": Figure(None),  # `vgprs` includes them
    "kernarg_bytes": Figure(None),
    "workgroup_size": Figure(None),
    "wave_size": Figure(None),
    "code_bytes": Figure(None),
}
MAIN = ("occupancy", "vgpr_spills", "sgpr_spills", "scratch_bytes", "vgprs", "sgprs", "lds_bytes")
_CONTEXT = ("dynamic_lds_bytes", "uses_dynamic_lds", "target", "signature", "symbol", "file", "limiter")


def values(table: pd.DataFrame, column: str) -> np.ndarray:
    """Return a column as floats, with NaN for unknown."""
    return table[column].to_numpy(float, na_value=np.nan) if column in table else np.full(len(table), np.nan)


def loss(table: pd.DataFrame, name: str) -> np.ndarray:
    """Return by how much a figure got worse in each row of a diff: negative for a gain, NaN where there is no saying.

    Two processors may differ in wave slots, so occupancy counts only if the share of slots filled moves the same way.
    """
    old, new = values(table, f"old_{name}"), values(table, f"new_{name}")
    if name == "occupancy":
        old_slots, new_slots = values(table, "old_max_occupancy"), values(table, "new_max_occupancy")
        agrees = np.sign(old * new_slots - new * old_slots) == np.sign(old - new)
        lost = (old - new) * (agrees | np.isnan(old_slots + new_slots))
    else:
        lost = new - old
    if name in ("occupancy", "lds_bytes"):
        return np.where(lacks_dynamic_lds(table) & (lost <= 0), np.nan, lost)
    if main := FIGURES[name].stands_in_for:
        return np.where(np.isnan(loss(table, main)), lost, np.nan)
    return lost


def lacks_dynamic_lds(table: pd.DataFrame) -> np.ndarray:
    """Tell where the new figures may only look good: LDS that the old ones count now comes with an unknown launch."""
    became_dynamic = (values(table, "new_uses_dynamic_lds") == 1) & (values(table, "old_uses_dynamic_lds") != 1)
    moved = became_dynamic & (values(table, "new_lds_bytes") < values(table, "old_lds_bytes"))
    return np.isnan(values(table, "new_dynamic_lds_bytes")) & (moved | (values(table, "old_dynamic_lds_bytes") > 0))


def table(old: pd.DataFrame, new: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    """Return a row for each pair and for each kernel without a partner, the worst first."""
    sides = _side_by_side(old, new, pairs)
    losses = {name: loss(sides, name) for name in FIGURES}
    needless = [name for name in FIGURES if FIGURES[name].stands_in_for and np.isnan(losses[name]).all()]
    sides = sides.drop(columns=[f"{side}_{name}" for name in needless for side in ("old", "new", "delta")])
    is_pair = pairs.way >= 0
    harm = _harm(sides, losses)
    gains = np.any([losses[name] < 0 for name, figure in FIGURES.items() if figure.harm], axis=0)
    status = np.select([pairs.old < 0, pairs.new < 0, harm >= 0, gains], [1, 2, 0, 3], 4)
    layout_changed = _layout_changed(old, new, pairs, losses["kernarg_bytes"])
    head = {
        "name": _names(old, new, pairs),
        "target": _either(old, new, pairs, "target"),
        "status": frames.coded(status, STATUSES),
        "harm": frames.coded(harm, HARMS),
        "changes": _in_words(sides, losses, layout_changed > 0),
    }
    tail = {
        "layout_changed": frames.flags(layout_changed),
        "not_compared": _not_compared(losses, is_pair),
        "paired_by": frames.coded(pairs.way, WAYS),
        "ambiguous": pairs.ambiguous,
        **{name: _either(old, new, pairs, name) for name in ("arch", "base_name", "signature", "symbol")},
    }
    whole = pd.DataFrame(head | dict(sides.items()) | tail, copy=False)
    return whole.take(_worst_first(sides, losses, status, harm, layout_changed > 0)).reset_index(drop=True)


def _side_by_side(old: pd.DataFrame, new: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    data: dict[str, Any] = {}
    for name in (*FIGURES, *_CONTEXT, "row"):
        for side, kernels, rows in (("old", old, pairs.old), ("new", new, pairs.new)):
            if name == "row":
                column = frames.integers(kernels.index.to_numpy())
            else:
                column = kernels[name].array if name in kernels else frames.integers(np.full(len(kernels), -1))
            data[f"{side}_{name}"] = column.take(rows, allow_fill=True)
        if name in FIGURES and KERNELS[name].dtype != BOOL:
            data[f"delta_{name}"] = data[f"new_{name}"] - data[f"old_{name}"]
    return pd.DataFrame(data, copy=False)


def _harm(sides: pd.DataFrame, losses: dict[str, np.ndarray]) -> np.ndarray:
    """Return the gravest harm in each row, as an index into HARMS, or -1."""
    found = {harm: np.zeros(len(sides), bool) for harm in HARMS}
    for name, figure in FIGURES.items():
        if figure.harm:
            found[figure.harm] |= losses[name] > 0
    found[CANNOT_LAUNCH] = found[LOST_WAVES] & (values(sides, "new_occupancy") == 0)
    return np.select(list(found.values()), range(len(HARMS)), -1)


def _layout_changed(old: pd.DataFrame, new: pd.DataFrame, pairs: Pairs, size_change: np.ndarray) -> np.ndarray:
    """Return 1, 0, or -1 for unknown."""
    before, after = _codes(old, new, pairs, "layout_id")[:2]
    is_known = (before >= 0) & (after >= 0)
    return np.select([np.abs(size_change) > 0, is_known], [1, before != after], -1)


def _codes(old: pd.DataFrame, new: pd.DataFrame, pairs: Pairs, name: str) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Return each side of a text column as codes into the same categories."""
    before, after = old[name].array, new[name].array
    shared = frames.texts([*before.categories.tolist(), None, *after.categories.tolist(), None])
    split = len(before.categories) + 1
    return (
        shared.codes[:split][np.append(before.codes, np.int8(-1))[pairs.old]],
        shared.codes[split:][np.append(after.codes, np.int8(-1))[pairs.new]],
        shared.categories,
    )


def _either(old: pd.DataFrame, new: pd.DataFrame, pairs: Pairs, name: str) -> pd.Categorical:
    """Return the new build's text, or the old one's for a removed kernel."""
    before, after, categories = _codes(old, new, pairs, name)
    return frames.coded(np.where(pairs.new >= 0, after, before), categories).remove_unused_categories()


def _names(old: pd.DataFrame, new: pd.DataFrame, pairs: Pairs) -> pd.Categorical:
    """A name is unique only within its own build: where a removed kernel brings in another function, name all anew."""
    signatures = _either(old, new, pairs, "signature")
    if not signatures.categories.isin(new["signature"].cat.categories).all():
        return frames.texts(display_names(signatures.categories.tolist())[1], signatures.codes)
    return _either(old, new, pairs, "name")


def _in_words(sides: pd.DataFrame, losses: dict[str, np.ndarray], layout_changed: np.ndarray) -> pd.Series:
    """Spell out the losses, then the other changes. Each is spelled once, however many kernels share it."""
    words = np.full((2, len(sides)), "", object)
    for name, figure in FIGURES.items():
        old, new = values(sides, f"old_{name}"), values(sides, f"new_{name}")
        rows = np.flatnonzero(~np.isnan(losses[name]) & (old != new))
        part = np.where(losses[name][rows] > 0, 0, 1) if figure.harm else 1
        codes, distinct = pd.factorize(old[rows] + 1j * new[rows])
        spelled = [f"; {KERNELS[name].label} {_change(name, step.real, step.imag)}" for step in distinct.tolist()]
        words[part, rows] += np.array(spelled, object)[codes]
    words[1, layout_changed] += "; argument layout changed"
    return pd.Series([text[2:] for text in words[0] + words[1]], dtype=object)


def _change(name: str, old: float, new: float) -> str:
    if KERNELS[name].dtype == BOOL:
        return f"{show(bool(old))} → {show(bool(new))}"
    digits = "g" if KERNELS[name].dtype == FLOAT else ",.0f"
    return f"{old:{digits}} → {new:{digits}} ({new - old:+{digits}})"


def _not_compared(losses: dict[str, np.ndarray], is_pair: np.ndarray) -> pd.Categorical:
    """Name the main figures that either side leaves unknown."""
    bits = sum((np.isnan(losses[name]) & is_pair) << place for place, name in enumerate(MAIN))
    lists = [", ".join(name for place, name in enumerate(MAIN) if mask >> place & 1) for mask in range(1 << len(MAIN))]
    return frames.texts([text or None for text in lists], np.asarray(bits)).remove_unused_categories()


def _worst_first(
    sides: pd.DataFrame, losses: dict[str, np.ndarray], status: np.ndarray, harm: np.ndarray, layout: np.ndarray
) -> np.ndarray:
    """Within a status and a harm: the largest losses first, or the largest gains; of new kernels, those that spill."""

    def amount(name: str) -> np.ndarray:
        size = np.where(status == STATUSES.index("helped"), -losses[name], losses[name])
        if name == "occupancy":  # from 2 waves to 1 is worse than from 8 to 7
            size = size / np.fmax(np.fmax(values(sides, "old_occupancy"), values(sides, "new_occupancy")), 1e-9)
        elif FIGURES[name].harm == SPILLS:
            size = np.where(status == STATUSES.index("added"), values(sides, f"new_{name}"), size)
        return -np.fmax(size, 0)

    by = ("sgprs", "lds_bytes", "vgprs", "occupancy", "sgpr_spills", "scratch_bytes", "vgpr_spills")
    as_loaded = np.nan_to_num(values(sides, "new_row"))
    return np.lexsort([as_loaded, ~layout, *map(amount, by), values(sides, "new_occupancy") != 0, harm, status])
