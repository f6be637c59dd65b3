"""The compiler's part in an explanation: why it spilled, and why it prints another occupancy."""

from collections.abc import Iterator

from kernscope.analysis import findings
from kernscope.analysis.case import Case, Row, has_workgroups
from kernscope.analysis.occupancy import USUAL_SIZE
from kernscope.hardware import occupancy as model
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE, NAMEABLE_VGPRS
from kernscope.report import Point
from kernscope.text import count, show


def vgpr_cap(case: Case, size: int) -> tuple[int, int]:
    """Return the waves per SIMD that one workgroup of a size needs, and the VGPRs that this leaves each."""
    unit = case.unit
    waves = -(-size // (unit.wave_size * unit.simds))
    return waves, min(model.round_down(unit.vgpr_file // waves, unit.vgpr_granule), unit.max_vgprs)


def about_spills(row: Row, case: Case) -> list[Point]:
    """Return what is spilled or in scratch, and what forced the VGPRs out."""
    points = [point for point in findings.about_kernel(row) if point.lead in ("Spills:", "Scratch:", "Dynamic stack:")]
    if row["vgpr_spills"] and has_workgroups(row):
        points.insert(1, _why_spilled(row, case))
    return points


def _why_spilled(row: Row, case: Case) -> Point:
    bound = min(case.required_size or case.max_size, MAX_WORKGROUP_SIZE)
    (waves, cap), most = vgpr_cap(case, bound), case.unit.max_vgprs
    shared = case.processor.agprs == "shared"
    if cap < most and _is_at(row, case, cap):
        return _forced_by_bound(row, case, bound, waves, cap)
    if _is_at(row, case, most) or (shared and case.vgprs - (row["agprs"] or 0) >= NAMEABLE_VGPRS):
        return Point(
            "No launch bound can help:",
            f"it already has all the {NAMEABLE_VGPRS if shared else most:,} VGPRs that its instructions can name. "
            "Keep fewer values alive at once: a smaller tile, or less unrolling.",
        )
    if row["max_workgroup_size"] is None and case.required_size is None:
        return Point("The launch bound is not recorded,", "so the file does not show what forced the spills.")
    return Point(
        "The workgroup bound does not explain the spills:",
        f"{bound:,} threads allow {cap:,} VGPRs, and it has {case.vgprs:,}. Look for a lower limit in the source: "
        "a second argument of __launch_bounds__, amdgpu_waves_per_eu or amdgpu_num_vgpr.",
    )


def _is_at(row: Row, case: Case, cap: int) -> bool:
    """Tell whether the kernel has used up a budget. Where AGPRs share it, LLVM may keep half for them."""
    if case.vgprs > cap:
        return False
    halved = case.processor.agprs == "shared" and row["agprs"] and row["arch_vgprs"] == cap // 2
    return bool(halved or model.vgpr_cost(case.unit, case.vgprs) >= cap)


def _forced_by_bound(row: Row, case: Case, bound: int, waves: int, cap: int) -> Point:
    needs = f"needs {waves} waves per SIMD, which caps VGPRs at {cap:,}"
    step = case.wave_size * case.unit.simds
    nearest = next(size for size in range((waves - 1) * step, 0, -step) if vgpr_cap(case, size)[1] > cap)
    offers = f"{nearest:,} threads allow {vgpr_cap(case, nearest)[1]:,} VGPRs"
    if vgpr_cap(case, USUAL_SIZE)[1] > vgpr_cap(case, nearest)[1]:
        offers += f", and {USUAL_SIZE} threads allow {vgpr_cap(case, USUAL_SIZE)[1]:,}"
    if case.required_size:
        cause, cure = f"The required workgroup of {bound:,} threads {needs}.", "A smaller workgroup"
    else:
        default = " (the compiler's default)" if bound == MAX_WORKGROUP_SIZE else ""
        cause, cure = f"A bound of {bound:,} threads{default} {needs}.", "A lower __launch_bounds__"
    is_known = case.required_size or row["max_workgroup_size"]
    return Point(
        "The launch bound forced the spills." if is_known else "The launch bound, not recorded, may be the cause.",
        f"{cause} {cure} frees registers: {offers}.",
    )


def about_compiler_figure(row: Row, case: Case) -> list[Point]:
    """Say why LLVM 22's figure, or the one in the file, is not the hardware's."""
    figure, reported, points = row["compiler_occupancy"], row["reported_occupancy"], []
    if figure is None:
        why = "for a launch bound that it does not record, or by the rule of another release than LLVM 22."
        return [Point(f"The file itself states {reported},", why)] if reported else []
    if figure != row["occupancy"]:
        sentences, before = [], figure
        for reason, after in compiler_corrections(row, case):
            if after != before:
                sentences.append(f"{reason} (corrected: {show(after)}).")
            before = after
        points.append(Point(f"LLVM 22 prints {figure}, not {show(row['occupancy'])}.", " ".join(sentences)))
    if reported not in (None, figure):
        points.append(
            Point(
                f"The file itself states {reported},",
                f"where LLVM 22's rule gives {figure}. Other releases count differently, and the compiler "
                "knew any bounds and attributes that the file leaves out.",
            )
        )
    return points


def compiler_corrections(row: Row, case: Case) -> Iterator[tuple[str, float]]:
    """Undo LLVM 22's simplifications one by one. Yield each, with the figure once it and those before are undone."""
    unit, size, solved = case.unit, case.workgroup_size, case.solved
    if solved.groups == 0:
        yield "It never prints 0, and does not check the launch", 0
        return
    stated_sgprs = max(case.sgprs if row["sgprs"] is not None else 0, case.allocated_sgprs - model.SGPR_STEP + 1)
    dynamic = row["dynamic_lds_bytes"] or 0

    def figure(lds_bytes: int, pool: int = unit.compiler_lds_pool, sgprs: int = stated_sgprs) -> int:
        known = unit._replace(compiler_lds_pool=pool)
        return int(model.compiler_occupancy(known, case.allocated_vgprs, sgprs, lds_bytes, size, size))

    sizes = f"any size up to {min(case.max_size, MAX_WORKGROUP_SIZE):,}" if has_workgroups(row) else "single waves"
    yield f"It reckons with {sizes}, not exactly {count(size, 'thread')}", figure(case.lds_bytes - dynamic)
    yield f"It cannot know of the {count(dynamic, 'byte')} of dynamic LDS", figure(case.lds_bytes)
    yield (
        f"It takes the LDS pool for {unit.compiler_lds_pool:,} bytes, not {unit.lds_pool:,}",
        figure(case.lds_bytes, unit.lds_pool),
    )
    rounded = model.lds_cost(unit, case.lds_bytes)
    yield f"It does not round LDS up to {rounded:,} bytes", figure(rounded, unit.lds_pool)
    if unit.sgpr_file:
        cost = int(model.sgpr_cost(unit, case.allocated_sgprs))
        trap = " and with the trap handler's" if unit.sgpr_trap else ""
        waves = min(figure(rounded, unit.lds_pool, sgprs=0), unit.sgpr_file // cost)
        yield f"It overlooks that a wave takes {cost} SGPRs, after rounding{trap}", waves
    yield "It counts whole waves on one SIMD, where the hardware takes whole workgroups", solved.occupancy
