"""The short summaries that a Library and a Kernel show, and the figures behind the overview."""

import os

import numpy as np
import pandas as pd

from kernscope.analysis import findings
from kernscope.analysis.case import Row
from kernscope.analysis.frames import truth
from kernscope.analysis.selection import row_of
from kernscope.columns import KERNELS
from kernscope.hardware.processors import PROCESSORS
from kernscope.report import Block, Point, Report
from kernscope.text import clip, count, listing

WORST_COLUMNS = (
    "name",
    "target",
    "occupancy",
    "limiter",
    "vgprs",
    "vgpr_spills",
    "sgpr_spills",
    "scratch_bytes",
    "sgprs",
    "lds_bytes",
)
_IN_MEMORY = ("sgpr_spills", "vgpr_spills", "scratch_bytes")
_CONCERNS = {
    "cannot launch": ("Cannot launch:", "occupancy is 0"),
    "spills": ("Spills:", "registers do not fit"),
    "scratch": ("Scratch without spills:", "arrays or a call stack in memory"),
    "cheap step": ("One cheap step from more waves:", findings.CHEAP),
}
_FIGURES = ("vgprs", "agprs", "sgprs", "lds_bytes", "scratch_bytes", "kernarg_bytes", "code_bytes", "wave_size")
_RARE_FIGURES = (
    *("stage", "compiler_occupancy", "reported_occupancy", "memory_bound"),
    *(name for name, column in KERNELS.items() if column.optional),
)
_PROBLEMS_SHOWN = 3
_OWN_COLUMNS_SHOWN = 4


def in_order(archs: list[str]) -> list[str]:
    """Sort processors by age, so that gfx90a comes before gfx1100."""
    rank = {name: (processor.generation, name) for name, processor in PROCESSORS.items()}
    return sorted(archs, key=lambda name: rank.get(name, (99, name)))


def of_library(kernels: pd.DataFrame, code_objects: pd.DataFrame, problems: pd.DataFrame, worst: int = 5) -> Report:
    """Lead with what deserves a look, then the `worst` kernels."""
    files = code_objects["file"].unique()
    where = clip(os.path.basename(files[0]), 80) if len(files) == 1 else count(len(files), "file")
    title = f"{count(len(kernels), 'kernel')} in {where}" if len(files) else "No kernels"
    blocks = _points(kernels, problems)
    if len(kernels):
        archs = in_order([str(name) for name in kernels["arch"].dropna().unique()])
        scope = f"{count(kernels['symbol'].nunique(), 'symbol')} in {count(len(code_objects), 'code object')}"
        blocks.append(f"{scope}{', for ' + listing(archs) if archs else ''}. The first to look at:")
        blocks.append(_worst(kernels, worst))
    return Report(title, blocks)


def of_build(kernels: pd.DataFrame, problems: pd.DataFrame, most: int) -> list[Block]:
    """Return the blocks for kernels that were just compiled: all of them in order, unless there are too many."""
    if len(kernels) > most:
        return [*_points(kernels, problems), "The first to look at:", _worst(kernels, most)]
    if len(kernels) == 1 and not len(problems):
        return [*points_about(row_of(kernels, kernels.index[0])), _table(kernels)]
    return [*_points(kernels, problems), _table(kernels)]


def own_columns(kernels: pd.DataFrame) -> list[str]:
    """Return the columns that are the user's, such as the macros of a sweep, if they hold plain values."""
    return [name for name in kernels if name not in KERNELS and all(map(pd.api.types.is_scalar, kernels[name]))]


def _points(kernels: pd.DataFrame, problems: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = [
        Point(_CONCERNS[concern][0], f"{count(int(rows.sum()), 'kernel')} ({_CONCERNS[concern][1]}).")
        for concern, rows in findings.concerns(kernels).items()
        if rows.any()
    ]
    if len(kernels) and not blocks:
        is_complete = not kernels[["occupancy", "scratch_bytes", "vgpr_spills"]].isna().any(axis=None)
        blocks.append(
            Point(
                "Nothing stands out" + (":" if is_complete else " in what is recorded:"),
                "no spills, scratch or cheap step to more waves.",
            )
        )
    blocks += _gaps(kernels)
    if len(problems):
        blocks.append(Point(f"{count(len(problems), 'problem')} (see .problems).", of_problems(problems)))
    return blocks


def of_problems(problems: pd.DataFrame) -> str:
    """Spell out the first few of a load's problems."""
    rows = problems.head(_PROBLEMS_SHOWN).itertuples()
    return " ".join(f"{os.path.basename(row.file)}: {clip(row.message, 200)}." for row in rows)


def _gaps(kernels: pd.DataFrame) -> list[Point]:
    missing = {
        "occupancy": kernels["occupancy"].isna().sum(),
        "dynamic LDS": (truth(kernels["uses_dynamic_lds"]) & kernels["dynamic_lds_bytes"].isna()).sum(),
        "spills": kernels["vgpr_spills"].isna().sum(),
        "scratch": kernels["scratch_bytes"].isna().sum(),
        "arguments": kernels["explicit_args"].isna().sum(),
    }
    gaps = [f"{what} of {count(int(number), 'kernel')}" for what, number in missing.items() if number]
    return [Point("Not recorded:", f"{listing(gaps)}.")] if gaps else []


def _worst(kernels: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of a large table, show each function once, so that one template's instances do not fill the list."""
    order = findings.worst_first(kernels)
    if len(kernels) > most:
        repeats = pd.Series(kernels["base_name"].cat.codes.to_numpy()[order]).duplicated().to_numpy()
        order = order[np.sort(np.argsort(repeats, kind="stable")[:most])]
    return _table(kernels.iloc[order])


def _table(kernels: pd.DataFrame) -> pd.DataFrame:
    names = [*WORST_COLUMNS[:2], *own_columns(kernels)[:_OWN_COLUMNS_SHOWN], *WORST_COLUMNS[2:]]
    shown = kernels[names].rename(columns=lambda name: KERNELS[name].label if name in KERNELS else name)
    shown.insert(0, "Row", kernels.index.astype(str), allow_duplicates=True)
    zeros = [name for name in _IN_MEMORY if not truth(kernels[name] > 0).any()]
    shown.attrs["spare"] = [KERNELS[name].label for name in (*zeros, "sgprs", "lds_bytes", "vgprs", "limiter")]
    return shown


def kernel_title(row: Row) -> str:
    return f"{clip(row['name'], 120)}{' on ' + row['target'] if row['target'] else ''}"


def of_kernel(row: Row) -> Report:
    """Lead with what deserves a look, then the figures."""
    names = [name for name in _FIGURES if name != "agprs" or row[name]]
    names += [f"allocated_{name}" for name in ("vgprs", "sgprs") if row[name] is None and row[f"allocated_{name}"]]
    names += [name for name in _RARE_FIGURES if row.get(name) is not None]
    figures = pd.DataFrame({KERNELS[name].label: pd.array([row[name]], KERNELS[name].dtype) for name in names})
    blocks = points_about(row)
    missing = [KERNELS[name].label for name in (*_FIGURES, "vgpr_spills") if name != "agprs" and row[name] is None]
    if missing:
        blocks.append(Point("Not recorded in this file:", f"{listing(missing)}."))
    return Report(kernel_title(row), [*blocks, figures])


def points_about(row: Row) -> list[Block]:
    """Return what deserves a look in one kernel, and its occupancy."""
    occupancy = Point("Occupancy:", f"{findings.occupancy_in_words(row).removeprefix('occupancy ')}.")
    return [*findings.about_kernel(row), occupancy]


def occupancy_counts(kernels: pd.DataFrame) -> pd.DataFrame:
    """Count the kernels of each processor, occupancy and limiter. Unknown ones are counted too."""
    counted = kernels.groupby(["arch", "occupancy", "limiter"], observed=True, dropna=False).size()
    return counted.rename("kernels").reset_index()
