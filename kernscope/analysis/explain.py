"""The arithmetic behind one kernel's occupancy, in plain sentences."""

from kernscope.analysis import findings, summary
from kernscope.analysis.case import RESOURCES, Case, Row, Share, has_workgroups, records_lds, why_unknown
from kernscope.analysis.explain_compiler import about_compiler_figure, about_spills
from kernscope.analysis.occupancy import USUAL_SIZE
from kernscope.hardware import occupancy as model
from kernscope.report import Block, Point, Report
from kernscope.text import count, listing, show

_NOT_ALWAYS_FASTER = Point(
    "More waves are not always faster.",
    "They hide the wait for memory, but registers and LDS that keep data close often gain more. Time it on a GPU.",
)


def explain(row: Row) -> Report:
    """Say what binds and what to change, then show the working, then what it rests on.

    Examples
    --------
    >>> import kernscope as ks
    >>> "Cut 1 VGPR to reach 8 waves" in ks.example("limiters").kernel("nbody", arch="gfx942").explain()
    True
    """
    title = summary.kernel_title(row)
    if why := why_unknown(row):
        return Report(title, [f"Occupancy is unknown: {why}.", *findings.about_kernel(row)])
    return Report(title, [f"{verdict(row)}.", *reasoning(row)])


def verdict(row: Row) -> str:
    """Return a line such as "7 of 8 waves per SIMD, limited by VGPRs"."""
    waves = f"{show(row['occupancy'])} of {row['max_occupancy']} waves per SIMD"
    if row["occupancy"] == 0:
        return f"{waves}: it cannot launch"
    if row["limiter"] == "none":
        return f"{waves}: every slot is full"
    return f"{waves}, limited by {RESOURCES[row['limiter']]}"


def reasoning(row: Row) -> list[Block]:
    """Return all that follows the verdict, for a row whose occupancy is known."""
    case = Case.of(row)
    shares = case.shares()
    return [
        _what_binds(case),
        *about_spills(row, case),
        *_next_step(row, case),
        _the_unit(row, case),
        _slots(case),
        _lds(row, case, shares["lds"]),
        _registers(row, case, "vgpr", shares["vgpr"]),
        _registers(row, case, "sgpr", shares["sgpr"])
        if "sgpr" in shares
        else Point("SGPRs:", f"never a limit on {case.processor.name}, where each wave slot has its own."),
        Point("The least of these counts:", _result(case)),
        "Bear in mind:",
        *about_compiler_figure(row, case),
        *_assumptions(row, case),
        _NOT_ALWAYS_FASTER,
    ]


def _room(groups: int) -> str:
    return f"room for {count(groups, 'workgroup') if groups else 'no workgroup'}"


def _what_binds(case: Case) -> Point:
    solved, unit = case.solved, case.unit
    if solved.groups == 0:
        return Point("Cannot launch:", f"{'; '.join(findings.why_no_launch(case))}.")
    if case.limiter == "none":
        return Point("Nothing binds:", "fewer registers or less LDS would add no waves.")
    slots, waves = unit.slots * unit.simds, solved.waves_per_group
    if case.limiter == "workgroup_size":
        why = f"the {count(slots - solved.groups * waves, 'slot')} left over cannot hold another of {waves} waves"
        if solved.groups < slots // waves:
            why = "each takes a barrier, and there are no more"
        return Point("Workgroup size binds:", f"a {case.unit_name} holds {count(solved.groups, 'workgroup')}; {why}.")
    bare = case.unpadded().solved
    bounds = {"lds": bare.by_lds, "vgpr": bare.by_vgpr, "sgpr": bare.by_sgpr}
    tied = [RESOURCES[name] for name, bound in bounds.items() if bound == solved.groups]
    return Point(
        f"{listing(tied)} bind{'s' if tied == ['LDS'] else ''}:",
        f"{'each has' if len(tied) > 1 else 'there is'} {_room(solved.groups)} in a {case.unit_name}, "
        f"whose wave slots would take {solved.by_size}.",
    )


def _next_step(row: Row, case: Case) -> list[Point]:
    solved = case.solved
    if case.limiter == "none" or solved.by_size == 0:
        return []
    if case.limiter == "workgroup_size":
        return [Point("Next step:", f"No cut in registers or LDS helps.{_better_size(row, case)}")]
    bare = case.unpadded().solved
    budgets = [
        count(budget, noun)
        for bound, budget, noun in (
            (bare.by_vgpr, solved.vgpr_budget, "VGPR"),
            (bare.by_sgpr, solved.sgpr_budget, "SGPR"),
            (solved.by_lds, solved.lds_budget, "LDS byte"),
        )
        if bound == solved.groups
    ]
    room = f"One {'more ' if solved.groups else ''}workgroup fits with at most {listing(budgets)}."
    if row["vgpr_spills"] and row["vgprs_to_cut"]:
        room += " It spills already, so a lower cap alone would only spill more."
    return [Point("Next step:", f"{findings.next_step(row)} {room}{_better_size(row, case)}")]


def _better_size(row: Row, case: Case) -> str:
    """Name the nearest size that gives the most waves, if the kernel allows a better one than it has."""
    if not has_workgroups(row):
        return ""
    sizes = case.sizes()
    waves = case.solve(workgroup_size=sizes).occupancy
    if waves.max() <= case.solved.occupancy:
        return ""
    best = min(sizes[waves == waves.max()].tolist(), key=lambda size: abs(size - case.workgroup_size))
    same = " and the same LDS" if case.lds_bytes else ""
    return f" If the code works with {count(best, 'thread')}{same}, that gives {count(waves.max(), 'wave')} per SIMD."


def _the_unit(row: Row, case: Case) -> str:
    unit, waves = case.unit, case.solved.waves_per_group
    name = "WGP (a pair of CUs)" if case.unit_name == "WGP" else "CU"
    has = f"The working. A {name} of {case.processor.name} has {unit.simds} SIMDs with {unit.slots} wave slots each"
    if not has_workgroups(row) and waves == 1:
        return f"{has}. A graphics shader has no workgroups, so each wave of {case.wave_size} lanes counts as one."
    idle = waves * case.wave_size - case.workgroup_size
    spare = f", with {count(idle, 'lane')} idle" if idle else ""
    return (
        f"{has}, and takes only whole workgroups. A workgroup of {count(case.workgroup_size, 'thread')} is "
        f"{count(waves, 'wave')} of {case.wave_size} lanes{spare}."
    )


def _slots(case: Case) -> Point:
    unit, solved = case.unit, case.solved
    if solved.by_size == 0:
        return Point("Wave slots:", f"the kernel does not allow this size, so there is {_room(0)}.")
    slots, waves = unit.slots * unit.simds, solved.waves_per_group
    division = f"{slots} slots ÷ {count(waves, 'wave')}"
    if solved.by_size < slots // waves:
        division += f" is {slots // waves}, but each workgroup needs one of {unit.barriers} barriers"
    return Point("Wave slots:", f"{division}: {_room(solved.by_size)}.")


def _lds(row: Row, case: Case, share: Share) -> Point:
    if not share.used:
        return Point("LDS:", f"{'none' if records_lds(row) else 'not recorded'}, so it sets no limit.")
    unit, words = case.unit, count(share.used, "byte")
    if dynamic := row["dynamic_lds_bytes"]:
        words += f" ({share.used - dynamic:,} static, {dynamic:,} dynamic)"
    if share.used > unit.max_lds:
        return Point("LDS:", f"{words}, where a workgroup can have {unit.max_lds:,}: {_room(0)}.")
    if share.rounding:
        words += f", rounded up to {share.cost:,} (a multiple of {unit.lds_granule:,})"
    return Point("LDS:", f"{words}. {share.capacity:,} ÷ {share.cost:,}: {_room(case.solved.by_lds)}.")


def _registers(row: Row, case: Case, kind: str, share: Share) -> Point:
    unit, lead = case.unit, f"{RESOURCES[kind]}:"
    allocated, file, granule, trap, bound = {
        "vgpr": (case.allocated_vgprs, unit.vgpr_file, unit.vgpr_granule, 0, case.solved.by_vgpr),
        "sgpr": (case.allocated_sgprs, unit.sgpr_file, unit.sgpr_granule, unit.sgpr_trap, case.solved.by_sgpr),
    }[kind]
    words = f"{share.used:,} {'allocated' if row[f'{kind}s'] is None else 'used'}"
    if kind == "vgpr":
        words += _agprs(row, case)
        if allocated > unit.max_vgprs:
            return Point(lead, f"{words}; a wave can have {unit.max_vgprs:,}, not {allocated:,}: {_room(0)}.")
    if share.padding:
        words += f", padded to {allocated:,} in the descriptor"
    if share.cost - trap > (allocated if share.padding else share.used):
        words += f", rounded up to {share.cost - trap:,} (a multiple of {granule})"
    if trap:
        words += f", plus {trap} for the trap handler"
    waves = file // share.cost
    return Point(
        lead,
        f"{words}. A SIMD's {file:,} ÷ {share.cost:,} holds {count(waves, 'wave')}, "
        f"and {unit.simds} SIMDs hold {waves * unit.simds}: {_room(bound)}.",
    )


def _agprs(row: Row, case: Case) -> str:
    if not row["agprs"] or not case.processor.agprs:
        return ""
    if case.processor.agprs == "shared":
        return f" ({row['agprs']:,} of them AGPRs, which share the file and start at a multiple of 4)"
    return f" (its {count(row['agprs'], 'AGPR')} are in a file of their own, and the larger count decides)"


def _result(case: Case) -> str:
    solved = case.solved
    return (
        f"{count(solved.groups, 'workgroup')} × {count(solved.waves_per_group, 'wave')} ÷ {case.unit.simds} SIMDs "
        f"= {count(solved.occupancy, 'wave')} per SIMD."
    )


def _assumptions(row: Row, case: Case) -> list[Point]:
    points = [*_padding(case)]
    if has_workgroups(row):
        points += _size_source(row, case)
        if row["dynamic_lds_bytes"] is None and case.solved.groups:
            points.append(_dynamic_lds(row, case))
    if not records_lds(row):
        points.append(Point("Static LDS is not recorded", "in this file, and is taken as 0."))
    if case.processor.has_wgp and row["wgp_mode"] is None:
        points.append(Point("WGP mode is assumed:", "it is the default, and the file does not record the mode."))
    if case.processor.name.endswith("generic"):
        points.append(Point("A generic target runs on several GPUs,", "whose figures may differ: see across_gpus()."))
    return points


def _padding(case: Case) -> list[Point]:
    padded = [RESOURCES[name] for name, share in case.shares().items() if share.padding]
    if not padded:
        return []
    lead, bare = f"The {listing(padded)} are padded:", case.solve(vgpr=case.vgprs, sgpr=case.sgprs)
    if bare.groups > case.solved.groups:
        return [
            Point(
                lead,
                f"the descriptor asks for more than are used, and without that there would be "
                f"{count(float(bare.occupancy), 'wave')} per SIMD. Compilers pad to hold a kernel to the "
                "occupancy that they expect, or to the maximum of an amdgpu_waves_per_eu attribute.",
            )
        ]
    return [Point(lead, "compilers do that when something else is the limit anyway. It costs no waves here.")]


def _size_source(row: Row, case: Case) -> list[Point]:
    size, source = count(case.workgroup_size, "thread"), row["workgroup_size_source"]
    how = "Give the real one with launch(workgroup_size=...)."
    if source == "assumed":
        is_inferred = has_workgroups(row) and case.workgroup_size != USUAL_SIZE
        why = "the most that gives the occupancy which it states" if is_inferred else "the usual launch"
        return [Point("The workgroup size is assumed:", f"the file fixes none, and {size} is {why}. {how}")]
    if source == "maximum":
        return [Point("The workgroup size is the launch bound:", f"{size}. A launch may use fewer. {how}")]
    return []


def _dynamic_lds(row: Row, case: Case) -> Point:
    unit = case.unit
    spare = min(model.round_down(unit.lds_pool // case.solved.groups, unit.lds_granule), unit.max_lds) - case.lds_bytes
    return Point(
        "Dynamic LDS is unknown,",
        f"and taken as 0{', though this kernel uses some' if row['uses_dynamic_lds'] else ''}. "
        f"A launch that adds {'more than ' + count(spare, 'byte') if spare else 'any'} lowers occupancy. "
        "Give it with launch(dynamic_lds_bytes=...).",
    )
