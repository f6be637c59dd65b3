"""What a diff comes to: the verdict, the worst kernels, and totals in the manner of Mesa's shader-db."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernscope.analysis import changes, summary
from kernscope.analysis.changes import FIGURES, values
from kernscope.analysis.frames import truth
from kernscope.columns import BOOL, FLOAT, INT, KERNELS, axis_label
from kernscope.report import Block, Point, Report
from kernscope.text import clip, count, listing, show

_TOTALLED = [name for name, figure in FIGURES.items() if figure.harm and KERNELS[name].dtype != BOOL] + ["code_bytes"]
_HARM_LEADS = {
    changes.CANNOT_LAUNCH: "Can no longer launch:",
    changes.SPILLS: "More spills or scratch:",
    changes.LOST_WAVES: "Lost waves:",
    changes.RESOURCES: "More registers or LDS, but no fewer waves:",
}
_NAMED = 3


class Build(NamedTuple):
    """One side of a comparison."""

    kernels: pd.DataFrame
    problems: pd.DataFrame


def totals(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each figure: its sums over all pairs and over the affected ones, and how many moved each way."""
    rows = {}
    for name in _TOTALLED:
        loss, old, new = changes.loss(table, name), values(table, f"old_{name}"), values(table, f"new_{name}")
        known, affected = ~np.isnan(loss), np.abs(loss) > 0
        if known.any():
            sums = [*_sums(old[known], new[known]), *_sums(old[affected], new[affected])]
            rows[name] = [known.sum(), *sums, (loss < 0).sum(), (loss > 0).sum()]
    sum_names = [prefix + name for prefix in ("", "affected_") for name in ("old", "new", "percent")]
    dtypes = {"pairs": INT, **dict.fromkeys(sum_names, FLOAT), "helped": INT, "hurt": INT}
    return pd.DataFrame(rows.values(), index=pd.Index(rows, name="figure"), columns=list(dtypes)).astype(dtypes)


def _sums(old: np.ndarray, new: np.ndarray) -> tuple[float, float, float]:
    before, after = old.sum(), new.sum()
    return before, after, 0 if before == after else 100 * (after - before) / before if before else np.nan


def percent(change: float) -> str:
    """Write a relative change, which from 0 has no size."""
    if pd.isna(change) or not change:
        return "from 0" if pd.isna(change) else "0%"
    return f"{change:+,.{max(2, -math.floor(math.log10(abs(change))))}f}%"


def label_of(figure: str) -> str:
    """Name a row of the totals."""
    return KERNELS[figure].label + ("" if FIGURES[figure].harm else " (not judged)")


def verdict(table: pd.DataFrame) -> str:
    """Return "2 hurt, 1 helped, 25 same"."""
    found = table["status"].value_counts()
    parts = [f"{found[name]:,} {name}" for name in ("hurt", "helped", "same", "added", "removed") if found[name]]
    return ", ".join(parts) or "no kernels"


def title_of(row: pd.Series) -> str:
    """Name a row of the table, with both targets if they differ."""
    targets = dict.fromkeys(target for target in (row["old_target"], row["new_target"]) if pd.notna(target))
    return f"{clip(row['name'], 120)}{' on ' if targets else ''}{' → '.join(targets)}"


def needs_attention(table: pd.DataFrame, old: Build, new: Build) -> bool:
    """Tell whether a kernel is hurt or added in trouble, or whether one could be without the table showing it."""
    other_problems = set(old.problems["message"]) != set(new.problems["message"]) or _unread(old) != _unread(new)
    is_blind = table["paired_by"].isna().all() or table["ambiguous"].any() or other_problems
    return bool(is_blind or (table["status"] == "hurt").any() or _added_in_trouble(table))


def _unread(build: Build) -> set[str]:
    return set(build.problems["file"]) - set(build.kernels["file"].unique())


def report(table: pd.DataFrame, old: Build, new: Build, worst: int) -> Report:
    """Lead with the harm and with what could not be compared, then the `worst` kernels, then the totals."""
    harms = table["harm"].value_counts()
    blocks: list[Block] = [
        Point(lead, f"{count(harms[harm], 'kernel')}.") for harm, lead in _HARM_LEADS.items() if harms[harm]
    ]
    blocks += [*remarks(table, old, new), *_added_in_trouble(table), *_gaps(table)]
    for side, build in (("old", old), ("new", new)):
        if len(build.problems):
            blocks.append(
                Point(
                    f"{count(len(build.problems), 'problem')} in the {side} build.", summary.of_problems(build.problems)
                )
            )
    for status, lead, most in (("hurt", "Hurt, the worst", worst), ("helped", "Helped, the most", min(worst, _NAMED))):
        rows = table[table["status"] == status]
        if len(rows) and most > 0:
            blocks.append(f"{lead} first{f' ({most:,} of {len(rows):,})' if len(rows) > most else ''}:")
            blocks += [Point(f"{title_of(row)}:", row["changes"]) for _, row in _varied(rows, most).iterrows()]
    if len(summed := totals(table)):
        blocks += [f"Totals over {count(table['paired_by'].count(), 'pair')}:", _totals_shown(summed)]
    return Report(f"Old against new: {verdict(table)}", blocks)


def _varied(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of many rows, take each function once, so that one template's instances do not fill the list."""
    is_mild, repeats = (rows["harm"] == changes.RESOURCES).to_numpy(), rows.duplicated(["base_name", "harm"]).to_numpy()
    return rows.iloc[np.sort(np.lexsort([repeats, is_mild])[:most])]


def remarks(table: pd.DataFrame, old: Build, new: Build) -> list[Point]:
    """Return what a diff found besides figures: changed layouts and parameters, and kernels without a partner."""
    points = []
    if table["paired_by"].isna().all():
        points.append(Point("Nothing was compared:", _why_no_pairs(table, old, new)))
    alone = ~table["ambiguous"]
    for lead, rows, advice in (
        ("Cannot tell which is which among", ~alone, " They share names, and count as added and removed."),
        ("Argument layout changed in", truth(table["layout_changed"]), ""),
        ("Symbol changed in", table["paired_by"] == "function", ""),
        ("Added", alone & (table["status"] == "added"), _only_there(new, old)),
        ("Removed", alone & (table["status"] == "removed"), _only_there(old, new)),
    ):
        if rows.any():
            points.append(Point(lead, f"{some_of(table['name'][rows])}.{advice}"))
    return points


def some_of(names: pd.Series) -> str:
    """Return "7 kernels: a, b, c and others"."""
    distinct = names.unique().tolist()
    shown = [clip(name, 60) for name in distinct[:_NAMED]] + ["others"] * (len(distinct) > _NAMED)
    return f"{count(len(names), 'kernel')}: {listing(shown)}"


def _archs(build: Build) -> list[str]:
    return summary.in_order(build.kernels["arch"].dropna().unique().tolist())


def _only_there(build: Build, other: Build) -> str:
    others = _archs(other)
    own = [arch for arch in _archs(build) if arch not in others]
    return f" The other build has no code for {listing(own)}." if own and others else ""


def _why_no_pairs(table: pd.DataFrame, old: Build, new: Build) -> str:
    before, after = _archs(old), _archs(new)
    if old.kernels.empty or new.kernels.empty:
        return f"the {'old' if old.kernels.empty else 'new'} build has no kernels."
    if bool(before) != bool(after):
        return f"the {'new' if before else 'old'} build names no processor. Give it with arch."
    if before and not set(before) & set(after):
        return (
            f"the old build is for {listing(before)}, the new one for {listing(after)}. "
            "To compare two processors, give old_arch and new_arch (--old-arch and --new-arch)."
        )
    return "no kernel has a certain partner." if table["ambiguous"].any() else "the builds share no function."


def _added_in_trouble(table: pd.DataFrame) -> list[Point]:
    added = table["status"] == "added"
    in_memory = [values(table, f"new_{name}") > 0 for name, figure in FIGURES.items() if figure.harm == changes.SPILLS]
    troubles = {
        "Cannot launch, among those added,": added & truth(table["new_occupancy"] == 0),
        "Spills or scratch, among those added, in": added & np.any(in_memory, axis=0),
    }
    return [Point(lead, f"{some_of(table['name'][rows])}.") for lead, rows in troubles.items() if rows.any()]


def _gaps(table: pd.DataFrame) -> list[Point]:
    is_pair = table["paired_by"].notna().to_numpy()
    missing = {KERNELS[name].label: (is_pair & np.isnan(changes.loss(table, name))).sum() for name in changes.MAIN}
    missing["arguments"] = (is_pair & table["layout_changed"].isna()).sum()
    gaps = [f"{label} of {count(number, 'pair')}" for label, number in missing.items() if number]
    return [Point("Not recorded, so not compared:", f"{listing(gaps)}.")] if gaps else []


def _totals_shown(summed: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Figure": [label_of(name) for name in summed.index],
            "Helped": summed["helped"],
            "Hurt": summed["hurt"],
            "Old": summed["old"],
            "New": summed["new"],
            "  Change": [percent(change).rjust(8) for change in summed["percent"]],
            "In affected": [percent(change).rjust(11) for change in summed["affected_percent"]],
        }
    )


def figures_of(row: pd.Series) -> pd.DataFrame:
    """Return the figures that either side of a row records, with their changes."""
    cells = [
        (
            axis_label(name),
            show(old),
            show(new),
            "+" * bool(change > 0) + show(change) if pd.notna(change) and change else "",
        )
        for name in (*FIGURES, "limiter")
        for old, new, change in [[row.get(f"{side}_{name}") for side in ("old", "new", "delta")]]
        if pd.notna(old) or pd.notna(new)
    ]
    return pd.DataFrame(cells, columns=["Figure", "Old", "New", "Change"])


def of_pair(row: pd.Series) -> Report:
    """Return the verdict on one row of the table."""
    if row["ambiguous"]:
        text = "The other build has kernels of this name, but nothing tells which of them this one is."
    elif pd.isna(row["paired_by"]):
        text = f"Only the {'new' if row['status'] == 'added' else 'old'} build has this kernel."
    else:
        text = row["changes"] or "No recorded figure changed."
    harm = f" ({row['harm']})" if pd.notna(row["harm"]) else ""
    blocks = [Point(f"{row['status'].capitalize()}{harm}:", text)]
    if row["paired_by"] == "function":
        blocks += [Point(f"{side.capitalize()}:", clip(show(row[f"{side}_signature"]), 400)) for side in ("old", "new")]
    return Report(title_of(row), blocks)
