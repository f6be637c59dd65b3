"""Build logs with `-Rpass-analysis=kernel-resource-usage`. They name no processor, and compilers may interleave."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from kernscope.formats.records import UNRECORDED_ARGS, UNSTATED, CodeObject, Function, Kernel
from kernscope.hardware import occupancy
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import Target

MARKS = ("Function Name: ",)
# In the order that LLVM prints them.
_LABELS = {
    "Function Name": "symbol",
    "SGPRs": "sgprs",
    "TotalSGPRs": "sgprs",
    "VGPRs": "arch_vgprs",
    "AGPRs": "agprs",
    "ScratchSize [bytes/lane]": "scratch_bytes",
    "Dynamic Stack": "dynamic_stack",
    "Occupancy [waves/SIMD]": "occupancy",
    "SGPRs Spill": "sgpr_spills",
    "VGPRs Spill": "vgpr_spills",
    "LDS Size [bytes/block]": "static_lds_bytes",
}
_ORDER = {name: number for number, name in enumerate(_LABELS.values())}
_REMARK = re.compile(rf": ++({'|'.join(map(re.escape, _LABELS))}): ([^\n]*)")
_LOCATION = re.compile(r"\d$|\d\)$|remark$")
_MOST_AT_ONCE = 256  # records that wait for lines from one source location


@dataclass
class _Record:
    symbol: str
    figures: dict[str, int] = field(default_factory=dict)  # UNSTATED for an expression, which a log never defines
    last: int = 0  # the place of its latest label in the order
    rivals: dict[str, list["_Record"]] = field(default_factory=dict)  # by label: others whose line it could have been

    def get(self, name: str) -> int:
        """Return a figure if it is certain: whichever line was whose."""
        value = self.figures.get(name, UNSTATED)
        return value if all(rival.figures.get(name) == value for rival in self.rivals.get(name, ())) else UNSTATED

    @property
    def is_function(self) -> bool:
        """Before LLVM 18, functions that are no kernels had remarks too, full of zeros."""
        return self.figures.get("occupancy") == 0 and "static_lds_bytes" not in self.figures


def read(text: str, wanted: Sequence[Target]) -> list[CodeObject]:
    """Return a code object for each processor that `wanted` supplies, and one for the records that are left."""
    by_target: dict[Target | None, list[_Record]] = defaultdict(list)
    records = [record for record in _records(text) if record.figures]
    tells_agprs = any("agprs" in r.figures or {"sgpr_spills", "scratch_bytes"} <= r.figures.keys() for r in records)
    for record in records:
        fitting = [target for target in wanted if not tells_agprs or _fits(record, target)]
        if len({target.arch for target in fitting}) == 1:
            by_target[fitting[0]].append(record)
        elif fitting or not wanted:
            by_target[None].append(record)
    if records and not by_target:
        kind = "with" if "agprs" in records[0].figures else "without"
        return [CodeObject("remarks", None, None, Target(f"a processor {kind} AGPRs"))]
    return [_code_object(own, target, bool(wanted)) for target, own in by_target.items()]


def _records(text: str) -> list[_Record]:
    """A line names only its source location, so it belongs to a record from there that has yet to pass its label."""
    records: list[_Record] = []
    waiting: dict[str, deque[_Record]] = defaultdict(lambda: deque(maxlen=_MOST_AT_ONCE))
    for found in _REMARK.finditer(text):
        before = text[max(found.start() - 400, 0) : found.start()].rpartition("\n")[2]
        if not _LOCATION.search(before[-6:]):
            continue
        name, value = _LABELS[found[1]], found[2].partition(" [-R")[0].strip()
        queue = waiting[before.removesuffix(": remark").rpartition(" ")[2]]
        if name == "symbol":
            records.append(_Record(value))
            queue.append(records[-1])
        elif takers := [record for record in queue if record.last < _ORDER[name]]:
            taker = takers[0]
            taker.figures[name], taker.last = _number(value), _ORDER[name]
            if len(takers) > 1 and name != "agprs":
                group = taker.rivals.setdefault(name, [taker])
                for rival in takers[1:]:
                    if name not in rival.rivals:
                        rival.rivals[name] = group
                        group.append(rival)
            elif len(takers) > 1:  # only some processors have this line, so nothing tells whose it is
                for rival in takers:
                    rival.rivals[name] = takers
            if name == "static_lds_bytes" or (name == "vgpr_spills" and taker.is_function):
                queue.remove(taker)
    return records


def _number(value: str) -> int:
    if value.isdecimal() and len(value) < 10:
        return int(value)
    return {"True": 1, "False": 0}.get(value, UNSTATED)


def _fits(record: _Record, target: Target) -> bool:
    """Only processors with AGPRs get that line."""
    if target.arch not in PROCESSORS or "agprs" in record.rivals or record.last < _ORDER["agprs"]:
        return True
    return bool(PROCESSORS[target.arch].agprs) == ("agprs" in record.figures)


def _code_object(records: list[_Record], target: Target | None, was_asked: bool) -> CodeObject:
    code = CodeObject("remarks", None, None, target)
    code.functions = [Function(record.symbol) for record in records if record.is_function]
    records = [record for record in records if not record.is_function]
    code.kernels = [_kernel(record, target) for record in records]
    if tangled := [r.symbol for r in records if any(r.get(name) != r.figures.get(name, UNSTATED) for name in r.rivals)]:
        code.problems.append(
            f"the lines of {tangled[0]} and {len(tangled) - 1} more are interleaved with others from the same source "
            "line, so the figures in which they differ are unknown: build with one job, or with make -O"
        )
    if was_asked and target is None:
        code.problems.append("the log does not say which of the processors in arch= these kernels are for: name one")
    results = Counter(symbol for symbol, *_ in {(record.symbol, *record.figures.values()) for record in records})
    if target and (repeated := [symbol for symbol, count in results.items() if count > 1]):
        code.problems.append(
            f"{repeated[0]} has {results[repeated[0]]} different results, all taken to be for {target}: "
            "if the build was for several processors, build for one"
        )
    return code


def _kernel(record: _Record, target: Target | None) -> Kernel:
    stated = ("sgprs", "agprs", "scratch_bytes", "dynamic_stack", "sgpr_spills", "vgpr_spills", "static_lds_bytes")
    kernel = Kernel(record.symbol, args=UNRECORDED_ARGS)
    for name in stated:
        setattr(kernel, name, record.get(name))
    plain, extra = record.get("arch_vgprs"), kernel.more()
    extra.arch_vgprs, extra.reported_occupancy = plain, record.get("occupancy")
    lacks_agprs = "agprs" not in record.figures and "agprs" not in record.rivals and record.last > _ORDER["agprs"]
    if kernel.agprs == 0 or lacks_agprs:
        kernel.vgprs = plain
    elif target and target.arch in PROCESSORS and plain >= 0 and kernel.agprs > 0:
        kernel.vgprs = int(occupancy.total_vgprs(PROCESSORS[target.arch], plain, kernel.agprs))
    return kernel
