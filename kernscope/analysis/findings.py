"""What deserves a look, for a whole table at once and in words for one kernel."""

import numpy as np
import pandas as pd

from kernscope.analysis.case import RESOURCES, Case, Row, why_unknown
from kernscope.analysis.frames import numbers, truth
from kernscope.report import Point
from kernscope.text import count, listing, show

_CHEAP_REGISTERS = 4
_CHEAP_SHARE = 0.05
CHEAP = f"cutting at most {_CHEAP_REGISTERS} registers, or {_CHEAP_SHARE:.0%} of the registers or LDS"


def spilling(kernels: pd.DataFrame) -> np.ndarray:
    return truth(kernels["vgpr_spills"] > 0) | truth(kernels["sgpr_spills"] > 0)


def cheap_step(kernels: pd.DataFrame) -> np.ndarray:
    """Return the kernels that a small cut would give another workgroup."""
    cheap, any_cut = truth(kernels["next_occupancy"] > 0), np.zeros(len(kernels), bool)
    for name, always in (("vgprs", _CHEAP_REGISTERS), ("sgprs", _CHEAP_REGISTERS), ("lds_bytes", 0)):
        cut = numbers(kernels[f"{name}_to_cut"])
        cheap = cheap & (cut >= 0) & (cut <= np.maximum(always, _CHEAP_SHARE * numbers(kernels[name], 0)))
        any_cut |= cut > 0
    return cheap & any_cut


def concerns(kernels: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return which kernels have each concern, the gravest concern first."""
    spills = spilling(kernels)
    has_scratch = truth(kernels["scratch_bytes"] > 0) | truth(kernels["dynamic_stack"])
    return {
        "cannot launch": truth(kernels["occupancy"] == 0),
        "spills": spills,
        "scratch": has_scratch & ~spills,
        "cheap step": cheap_step(kernels),
    }


def worst_first(kernels: pd.DataFrame) -> np.ndarray:
    """Return the rows' positions, by concern, then by how much, then by the share of wave slots filled."""
    found = concerns(kernels)
    filled = kernels["occupancy"].to_numpy(float, na_value=np.inf) / numbers(kernels["max_occupancy"], 1)
    amounts = [-numbers(kernels[name], 0) for name in ("sgpr_spills", "scratch_bytes", "vgpr_spills")]
    return np.lexsort([filled, ~found["cheap step"], *amounts, ~found["spills"], ~found["cannot launch"]])


def why_no_launch(case: Case) -> list[str]:
    """Return each reason for which not even one workgroup fits."""
    unit, solved, size = case.unit, case.solve(), case.workgroup_size
    reasons = []
    if case.required_size not in (None, size):
        reasons.append(f"it requires exactly {count(case.required_size, 'thread')} per workgroup, not {size:,}")
    elif case.has_wrong_shape:
        reasons.append(f"it requires workgroups of {case.shapes[0]} threads, not {case.shapes[1]}")
    elif solved.by_size == 0:
        reasons.append(f"{size:,} threads per workgroup are more than its maximum of {min(case.max_size, 1024):,}")
    if solved.by_lds == 0:
        reasons.append(f"{case.lds_bytes:,} bytes of LDS are more than the {unit.max_lds:,} that a workgroup can have")
    for bound, amount, name in (
        (solved.by_vgpr, case.allocated_vgprs, "VGPRs"),
        (solved.by_sgpr, case.allocated_sgprs, "SGPRs"),
    ):
        if bound == 0:
            waves = count(int(solved.waves_per_group), "wave")
            reasons.append(f"a workgroup's {waves} of {amount:,} {name} do not fit in the registers")
    return reasons


def next_step(row: Row) -> str | None:
    """Say what one more workgroup costs, if any cut can bring it."""
    if row["next_occupancy"] is None:
        return None
    nouns = {"vgprs_to_cut": "VGPR", "sgprs_to_cut": "SGPR", "lds_bytes_to_cut": "LDS byte"}
    goal = f"{count(row['next_occupancy'], 'wave')} per SIMD"
    if any(row[name] is None for name in nouns):
        return f"Fewer registers would give {goal}; the file does not say how many are really used."
    if cuts := [count(row[name], noun) for name, noun in nouns.items() if row[name]]:
        return f"Cut {listing(cuts)} to reach {goal}."
    return f"Only padding is in the way of {goal}: more registers are allocated than used."


def occupancy_in_words(row: Row) -> str:
    """Return one line such as "7 of 8 waves per SIMD at 256 threads (assumed), limited by VGPRs"."""
    if why := why_unknown(row):
        return f"occupancy unknown: {why}"
    size = f"{count(row['workgroup_size'], 'thread')} ({row['workgroup_size_source']})"
    limit = f", limited by {RESOURCES[row['limiter']]}" if row["limiter"] != "none" else ""
    return f"{show(row['occupancy'])} of {row['max_occupancy']} waves per SIMD at {size}{limit}"


def about_kernel(row: Row) -> list[Point]:
    """Return what deserves a look in one kernel, the gravest first."""
    points = []
    if row["occupancy"] == 0:
        points.append(Point("Cannot launch:", f"{listing(why_no_launch(Case.of(row)))}."))
    spills = [count(row[f"{kind}_spills"], kind.upper()) for kind in ("vgpr", "sgpr") if row[f"{kind}_spills"]]
    scratch = f"{show(row['scratch_bytes'])} bytes of scratch per work-item"
    if spills:
        where = {None: "", 0: ", into other registers"}.get(row["scratch_bytes"], f", with {scratch}")
        points.append(Point("Spills:", f"{listing(spills)}{where}."))
    elif row["scratch_bytes"]:
        cause = " without spilling: an array or a call stack" if row["vgpr_spills"] == 0 else ""
        points.append(Point("Scratch:", f"{scratch}{cause}."))
    if row["dynamic_stack"]:
        points.append(Point("Dynamic stack:", "recursion or an indirect call may need more scratch than is stated."))
    if step := next_step(row):
        points.append(Point("Next step:", step))
    if row["uses_dynamic_lds"] and row["dynamic_lds_bytes"] is None:
        points.append(Point("Dynamic LDS is unknown,", "and taken as 0. Give it with launch(dynamic_lds_bytes=...)."))
    return points
