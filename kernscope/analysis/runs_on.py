"""Will it load? For each bundle, the code object that the runtime takes on a GPU, or why it takes none."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pandas as pd

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.frames import truth
from kernscope.analysis.summary import in_order
from kernscope.errors import UsageError
from kernscope.hardware import runtime, targets
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import SPIRV, Target
from kernscope.report import Block, Point, Report
from kernscope.text import clip, count, listing

_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_NOT_CORRECT = "which does not make it correct"
_BUNDLE_PLACE = re.compile(r".*?\bbundle .*?(?= › |$)")
_NOT_LINKED = {
    "relocatable": "a relocatable object",
    "bitcode": "LLVM bitcode",
    "assembly": "assembly",
    "remarks": "a build log",
    "readelf": "a listing",
}
_REASONS_SHOWN = 5  # of each verdict


class _Code(NamedTuple):
    """What loading depends on, from a row of `code_objects`."""

    target: str | None
    format: str
    abi: str | None
    version: int | None
    generic_version: int | None


class _Verdict(NamedTuple):
    loads: bool | None
    reason: str
    position: int | None = None  # of the chosen code object, within its bundle
    override: str | None = None


def table(
    code_objects: pd.DataFrame, gpu: str, problems: pd.DataFrame | None = None, skipped: Collection[str] = ()
) -> pd.DataFrame:
    """Return a row for each bundle and each bare code object, and for each part in `problems` that was unreadable.

    `skipped` names the targets that the load left out, without which there is no answer.
    """
    device = runtime.device(gpu)
    if skipped:
        raise UsageError(f"arch= left out the code for {listing(sorted(skipped))}: load without it to see what runs.")
    cells = {name: _values(column) for name, column in code_objects.items()}
    codes = list(map(_Code, *(cells[name] for name in _Code._fields)))
    groups: dict[int, list[int]] = {}
    for index, bundle in enumerate(cells["bundle"]):
        groups.setdefault(-1 - index if bundle is None else bundle, []).append(index)
    offers = [tuple(codes[index] for index in members) for members in groups.values()]
    stand_ins = _rank_stand_ins(device, Counter(_targets(code.target for code in offer) for offer in offers))
    assumed = _assumption(gpu, device)
    verdicts = {offer: _judge(device, offer, stand_ins, assumed) for offer in set(offers)}
    present = {offer: ", ".join(_by_age(_targets(code.target for code in offer))) or None for offer in verdicts}
    damage = {} if problems is None else _damage(problems, set(zip(cells["file"], cells["place"], strict=True)), device)

    rows = []
    for members, offer in zip(groups.values(), offers, strict=True):
        verdict, first = verdicts[offer], members[0]
        file, place, bundle = cells["file"][first], cells["place"][first], cells["bundle"][first]
        place = place if bundle is None else _bundle_place(place)
        if lost := damage.pop((file, place), None):
            verdict = _Verdict(None, lost)
        row = verdict._asdict() | {"file": file, "place": place, "bundle": bundle, "targets": present[offer]}
        if verdict.position is not None:
            chosen = members[verdict.position]
            row |= {name: cells[name][chosen] for name in ("target", "kernels", "version")}
            row["code_object"] = int(code_objects.index[chosen])
        rows.append(row)
    rows += [{"file": file, "place": place, "reason": reason} for (file, place), reason in damage.items()]
    return frames.table(columns.RUNS_ON, {name: [row.get(name) for row in rows] for name in columns.RUNS_ON})


def _values(column: pd.Series) -> list[Any]:
    return column.astype(object).where(column.notna(), None).tolist()


def _targets(names: Iterable[str | None]) -> tuple[Target, ...]:
    return tuple(targets.split(name) for name in names if name)


def _by_age(present: Collection[Target]) -> list[str]:
    archs = in_order([target.arch for target in present])
    return [str(target) for target in sorted(set(present), key=lambda target: (archs.index(target.arch), target))]


def _bundle_place(place: str) -> str:
    return found[0] if (found := _BUNDLE_PLACE.match(place)) else place


def _assumption(gpu: str, device: Target) -> str:
    assumed = [feature for feature in device.features if feature not in targets.parse(gpu).features]
    return f" Assumes {listing(assumed)}, the usual setting." if assumed else ""


def _loading(device: Target, offers: Counter[tuple[Target, ...]]) -> int:
    return sum(number for offer, number in offers.items() if runtime.choose(device, offer))


def _rank_stand_ins(device: Target, offers: Counter[tuple[Target, ...]]) -> list[Target]:
    """The override holds for a whole process: it helps only if more bundles load with it than without."""
    gains = {other: _loading(other, offers) - _loading(device, offers) for other in runtime.stand_ins(device)}
    return sorted((other for other in gains if gains[other] > 0), key=lambda other: -gains[other])


def _damage(problems: pd.DataFrame, read: set[tuple[str, str]], device: Target) -> dict[tuple[str, str], str]:
    """Return the parts that were not read and may hold this GPU's code, by file and bundle."""
    lost = {}
    for file, place, message in zip(problems["file"], problems["place"], problems["message"], strict=True):
        filed_under = targets.from_text(place.rpartition(" › ")[2])
        if (file, place) not in read and (filed_under is None or runtime.choose(device, [filed_under])):
            lost[file, _bundle_place(place)] = f"Could not be read: {clip(message, 200)}."
    return lost


def _judge(device: Target, offer: tuple[_Code, ...], stand_ins: list[Target], assumed: str) -> _Verdict:
    if foreign := next((code.abi for code in offer if code.abi not in (None, "hsa")), None):
        name = "Mesa" if foreign == "mesa" else foreign.upper()
        return _Verdict(False, f"{name} code is for a graphics driver: ROCm loads only HSA code objects.")
    present = _targets(code.target for code in offer)
    if not present:
        return _Verdict(None, "The file does not name its processor.")
    taken = runtime.choose(device, present)
    if taken is None:
        refusal = _refusal(device, present) + assumed
        other = next((other for other in stand_ins if runtime.choose(other, present)), None)
        if other is None:
            return _Verdict(False, refusal)
        value = runtime.override_value(other.arch)
        return _Verdict(False, f"{refusal} {_OVERRIDE}={value} makes it load, {_NOT_CORRECT}.", override=value)
    position = [code.target for code in offer].index(str(taken))
    loads, reason = _acceptance(device, offer[position], taken)
    return _Verdict(loads, reason + assumed, None if loads is False else position)


def _refusal(device: Target, present: tuple[Target, ...]) -> str:
    akin = [code for code in present if runtime.kinship(device, code) is not None]
    if not akin:
        others = listing(_by_age(present), 40)
        unsure = "" if device.arch in PROCESSORS else f" kernscope does not know {device.arch}'s generic target."
        return f"No code for {device.arch}, only for {others}.{unsure}"
    nearest = min(akin, key=lambda code: len(runtime.unmet(device, code)))
    needed = runtime.unmet(device, nearest)
    can_switch = needed == ["xnack+"] and "xnack-" in device.features
    hint = " HSA_XNACK=1 turns it on, where the driver allows." if can_switch else ""
    return f"The code for {nearest} needs {listing(needed)}, but the GPU is {device}.{hint}"


def _acceptance(device: Target, code: _Code, taken: Target) -> tuple[bool | None, str]:
    if taken.arch == SPIRV:
        return True, f"No machine code for {device.arch}, but SPIR-V, which a recent runtime compiles as it loads."
    is_generic = runtime.kinship(device, taken) == runtime.GENERIC
    found = f"Code for {taken}{f', which covers {device.arch}' if is_generic else ''}"
    if code.format in _NOT_LINKED:
        return None, f"{found}, but this is {_NOT_LINKED[code.format]}, not the linked code that the runtime loads."
    if is_generic and not code.generic_version:
        return False, f"{found}, but generic code needs code object V6 and a generic version of at least 1."
    if code.version is None or code.version < 6:
        return True, f"{found}."
    way_out = f"--offload-arch={device.arch} and " if is_generic else ""
    return True, (
        f"{found}. Code object V6 needs ROCm 6.3 or later; "
        f"for an older one, build with {way_out}-mcode-object-version=5."
    )


def report(table: pd.DataFrame, gpu: str) -> Report:
    """Say whether all, part or none of a `runs_on` table loads, and give each reason once."""
    device = runtime.device(gpu)
    loads = table["loads"]
    failing, unknown, loading = table[truth(~loads)], table[loads.isna()], table[truth(loads)]
    noun = "code object" if table["bundle"].isna().all() else "bundle"
    where = str(device) if gpu.strip().lower().startswith(("gfx", "amdgcn")) else f"{gpu} ({device})"
    if len(failing):
        verdict = "Loads only in part" if len(loading) else "Does not load"
    else:
        verdict = "Cannot tell whether it loads" if len(unknown) or not len(loading) else "Loads"
    tally = f"{len(loading):,} of {count(len(table), noun)}{f', {len(unknown):,} unknown' if len(unknown) else ''}"

    blocks: list[Block] = []
    for lead, rows in (("Does not load", failing), ("Unknown", unknown), ("Loads", loading)):
        by_reason = sorted(rows.groupby("reason", observed=True), key=lambda group: -len(group[1]))
        for reason, same in by_reason[:_REASONS_SHOWN]:
            which = "" if len(same) == len(table) or rows is loading else f" In: {_names(same)}."
            blocks.append(Point(f"{lead} ({len(same):,}):", f"{reason}{which}"))
        if rest := sum(len(same) for _, same in by_reason[_REASONS_SHOWN:]):
            blocks.append(Point(f"{lead} ({rest:,}):", "for other reasons."))
    if len(loading) and len(failing) and failing["bundle"].isna().all():
        blocks.append("A program picks among separate code objects itself: those for other GPUs may do no harm.")
    return Report(f"{verdict} on {where}: {tally}", blocks + _with_override(table, device, noun))


def _names(rows: pd.DataFrame) -> str:
    places = zip(rows["file"], rows["place"], strict=True)
    return listing([clip(f"{os.path.basename(file)} {place}".strip(), 80) for file, place in places], 3)


def _with_override(table: pd.DataFrame, device: Target, noun: str) -> list[Block]:
    if len(table) == 1 or table["override"].isna().all():
        return []
    offers = Counter(_targets(names.split(", ")) for names in table["targets"].dropna())
    return [
        f"With {_OVERRIDE}={runtime.override_value(best.arch)}, which holds for the whole process, "
        f"there is code in {_loading(best, offers):,} of {count(len(table), noun)}."
        for best in _rank_stand_ins(device, offers)[:1]
    ]
