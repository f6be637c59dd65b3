"""A merge gate: hold kernels against limits and a baseline. What is unknown fails."""

import fnmatch
import math
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernscope.analysis import changes, diff_summary, pairing, summary
from kernscope.analysis.changes import values
from kernscope.analysis.diff_summary import Build
from kernscope.analysis.frames import truth
from kernscope.columns import KERNELS
from kernscope.errors import KernscopeError, UsageError, suggestion
from kernscope.report import Block, Point, Report
from kernscope.text import count, listing

Limits = Mapping[str, float | None]
# Each limit, and the figures in which it takes the baseline's place for a kernel that has an exception.
LIMITS = {
    "max_spills": ("vgpr_spills", "sgpr_spills"),
    "max_scratch_bytes": ("scratch_bytes", "dynamic_stack"),
    "min_occupancy": ("occupancy",),
}
_FAILURE_COLUMNS = ["kernel", "name", "target", "reason", "found", "limit"]
_MESSAGE_WIDTH = 140
_NEEDS_LDS = "Occupancy unknown until a launch gives the dynamic LDS"


class CheckError(KernscopeError, AssertionError):
    """A check failed. `report` is the message as a Report, and `failures` has a row for every failure."""

    def __init__(self, report: Report, failures: pd.DataFrame) -> None:
        super().__init__(report, failures)
        self.report, self.failures = report, failures

    def __str__(self) -> str:
        return self.report.to_text(_MESSAGE_WIDTH)


class Outcome(NamedTuple):
    passed: bool
    report: Report
    failures: pd.DataFrame
    unused: list[str]  # the patterns that match nothing


class _Failure(NamedTuple):
    reason: str
    rows: np.ndarray  # positions in `kernels`
    found: Any = np.nan
    limit: Any = np.nan


def exceptions_of(allow: Any) -> dict[str, Limits]:
    """Return each pattern with its own limits. A pattern that comes without any lifts them all."""
    if not isinstance(allow, Mapping):
        allow = dict.fromkeys(patterns_of(allow))
    checked = {}
    for pattern in patterns_of(list(allow)):
        limits = dict.fromkeys(LIMITS) if allow[pattern] is None else allow[pattern]
        if not isinstance(limits, Mapping) or not limits:
            raise UsageError(f"Give the exception {pattern!r} its limits, as in {{{pattern!r}: {{'max_spills': 5}}}}.")
        checked[pattern] = checked_limits(limits)
    return checked


def patterns_of(given: Any) -> list[str]:
    """Return none, one or several patterns as a list."""
    patterns = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise UsageError(f"Patterns are strings, such as 'gemm*', not {given!r}.")
    return [given] if isinstance(given, str) else patterns


def checked_limits(limits: Limits) -> Limits:
    """Refuse a limit that is misspelled or no number, since it would hold nothing."""
    for name, limit in limits.items():
        if name not in LIMITS:
            raise UsageError(
                f"There is no limit {name!r}.{suggestion(str(name), LIMITS)} There are {listing([*LIMITS])}."
            )
        is_number = isinstance(limit, numbers.Real) and not isinstance(limit, bool)
        if limit is not None and not (is_number and 0 <= limit < math.inf):
            raise UsageError(f"{name} is a number from 0 up, or None, not {limit!r}.")
    return limits


def run(
    build: Build,
    limits: Limits,
    baseline: Build | None,
    exceptions: Mapping[str, Limits],
    excused: list[str],
    most: int,
) -> Outcome:
    """Check a build. `excused` are patterns for its problems, and `most` is how many kernels each table shows."""
    kernels = build.kernels
    bounds = _Bounds(kernels, limits, exceptions)
    failures = list(_against_limits(kernels, bounds))
    faults = [] if len(kernels) else [Point("Nothing to check:", "the selection holds no kernels.")]
    used = [limits, *(own for pattern, own in exceptions.items() if pattern not in bounds.unused)]
    if not faults and baseline is None and all(limit is None for each in used for limit in each.values()):
        faults.append(Point("Nothing to check against:", "no limit applies to any kernel."))
    notes: list[Point] = []
    if baseline is not None and len(kernels):
        pairs = pairing.pair(baseline.kernels, kernels)
        table = changes.table(baseline.kernels, kernels, pairs)
        failures += _against_baseline(table, kernels, bounds)
        remarks = diff_summary.remarks(table, baseline, build)
        if table["paired_by"].isna().all():
            faults.append(remarks.pop(0))
        notes += remarks
        if (heavier := table["harm"] == changes.RESOURCES).any():
            notes.append(Point("More registers or LDS, but no fewer waves:", f"{count(heavier.sum(), 'kernel')}."))
    unread, idle = _problems([build] if baseline is None else [build, baseline], excused)
    if len(unread):
        faults.append(Point(f"{count(len(unread), 'problem')} while loading.", summary.of_problems(unread)))
    if unused := bounds.unused + idle:
        notes.append(Point("Exceptions that match nothing:", f"{listing(unused, len(unused))}."))
    found = _as_table(kernels, failures)
    passed = found.empty and not faults
    if found.empty:
        title = f"Check {'passed' if passed else 'failed'}: {count(len(kernels), 'kernel')} checked"
    else:
        title = f"Check failed: {found['kernel'].nunique():,} of {count(len(kernels), 'kernel')}"
    rules = _rules(limits, baseline is not None, bounds)
    return Outcome(passed, Report(title, [*faults, *_sections(found, most), rules, *notes]), found, unused)


def _matcher(pattern: str) -> re.Pattern[str]:
    """Only `*` and `?` are special: brackets are part of C++ names."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")))


class _Bounds:
    """Each kernel's limits, with NaN for none, and which of them an exception set. The most specific one counts."""

    def __init__(self, kernels: pd.DataFrame, limits: Limits, exceptions: Mapping[str, Limits]) -> None:
        self.limit = {name: np.full(len(kernels), limits.get(name), float) for name in LIMITS}
        self.is_own = {name: np.zeros(len(kernels), bool) for name in LIMITS}
        self.unused = list(exceptions)
        _, first, symbol_of = np.unique(kernels["symbol"].cat.codes, return_index=True, return_inverse=True)
        stable = kernels[["base_name", "signature", "symbol"]].iloc[first if exceptions else []]
        spellings = [_spellings(*names) for names in stable.itertuples(index=False)]
        for pattern, own in sorted(exceptions.items(), key=lambda item: len(re.sub("[*?]", "", item[0]))):
            matches = _matcher(pattern).match
            rows = np.array([any(map(matches, names)) for names in spellings], bool)[symbol_of]
            if rows.any():
                self.unused.remove(pattern)
            for name, limit in own.items():
                self.limit[name][rows], self.is_own[name][rows] = limit, True


def _spellings(base_name: str, signature: str, symbol: str) -> set[str]:
    function = pairing.function_of(signature)
    scope, _, arguments = function.partition(f"{base_name}<")
    in_parts = {scope + base_name, f"{base_name}<{arguments}"} if arguments else set()
    return {base_name, function, signature, signature.removeprefix("void "), symbol, *in_parts}


def _failing(reason: str, rows: np.ndarray, *figures: np.ndarray) -> _Failure:
    return _Failure(reason, np.flatnonzero(rows), *(figure[rows] for figure in figures))


def _against_limits(kernels: pd.DataFrame, bounds: _Bounds) -> Iterator[_Failure]:
    occupancy, least = values(kernels, "occupancy"), bounds.limit["min_occupancy"]
    stuck = (occupancy == 0) & (least != 0) & ~(bounds.is_own["min_occupancy"] & np.isnan(least))
    yield _failing("Cannot launch", stuck)

    kinds = np.array([values(kernels, "vgpr_spills"), values(kernels, "sgpr_spills")])
    spills, most = np.nansum(kinds, axis=0), bounds.limit["max_spills"]
    yield _failing("Spills above the limit", spills > most, spills, most)
    yield _failing("Spills not recorded", np.isnan(kinds).any(axis=0) & (spills <= most))

    scratch, most = values(kernels, "scratch_bytes"), bounds.limit["max_scratch_bytes"]
    yield _failing("Scratch above the limit", scratch > most, scratch, most)
    yield _failing("Scratch not recorded", np.isnan(scratch) & (most >= 0))
    yield _failing("Scratch unknown, as the stack is dynamic", truth(kernels["dynamic_stack"]) & (scratch <= most))

    yield _failing("Occupancy below the limit", (occupancy < least) & ~stuck, occupancy, least)
    yield _failing("Occupancy unknown", np.isnan(occupancy) & (least > 0))
    needs_lds = truth(kernels["uses_dynamic_lds"]) & np.isnan(values(kernels, "dynamic_lds_bytes"))
    yield _failing(_NEEDS_LDS, needs_lds & (occupancy >= least) & (least > 0))


def _against_baseline(table: pd.DataFrame, kernels: pd.DataFrame, bounds: _Bounds) -> Iterator[_Failure]:
    """A kernel that the baseline lacks may have spills and scratch only as far as a limit allows."""
    table = table[table["new_row"].notna()]
    position = kernels.index.get_indexer(table["new_row"].to_numpy(np.int64))
    is_pair, ambiguous = table["paired_by"].notna().to_numpy(), table["ambiguous"].to_numpy()

    def failing(*details: Any) -> _Failure:
        failure = _failing(*details)
        return failure._replace(rows=position[failure.rows])

    for limit, names in LIMITS.items():
        held = ~bounds.is_own[limit][position]
        is_newcomer = held & ~is_pair & ~ambiguous & np.isnan(bounds.limit[limit][position])
        for name in names:
            label, loss = KERNELS[name].label, changes.loss(table, name)
            old, new = values(table, f"old_{name}"), values(table, f"new_{name}")
            yield failing(f"{label} worse than in the baseline", held & (loss > 0), new, old)
            if name != "occupancy":
                yield failing(f"{label} in a kernel that the baseline lacks", is_newcomer & (new > 0), new, new * 0)
            if name != "dynamic_stack":  # older formats have no such flag
                unknown = (held & is_pair & np.isnan(loss)) | (is_newcomer & np.isnan(new))
                if name == "occupancy":
                    needs_lds = unknown & changes.lacks_dynamic_lds(table)
                    yield failing(_NEEDS_LDS, needs_lds)
                    unknown &= ~needs_lds
                yield failing(f"{label} not recorded, here or in the baseline", unknown)
    is_exempt = np.all([bounds.is_own[limit][position] for limit in LIMITS], axis=0)
    yield failing("Several candidates in the baseline, and nothing to tell them apart", ambiguous & ~is_exempt)


def _problems(builds: list[Build], excused: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return the problems that no pattern excuses, and the patterns that excuse none."""
    found = pd.concat([build.problems.astype(object) for build in builds])
    left, idle = np.ones(len(found), bool), []
    for pattern in excused:
        matches = _matcher(pattern).match
        hits = np.array([bool(matches(row.file) or matches(row.message)) for row in found.itertuples()], bool)
        left &= ~hits
        idle += [] if hits.any() else [pattern]
    return found[left], idle


def _as_table(kernels: pd.DataFrame, failures: list[_Failure]) -> pd.DataFrame:
    parts = []
    for failure in failures:
        part = kernels[["name", "target"]].iloc[failure.rows].rename_axis("kernel").reset_index()
        part = part.assign(reason=failure.reason, found=failure.found, limit=failure.limit)
        parts.append(part.iloc[np.argsort(-(part["found"] - part["limit"]).abs().to_numpy(), kind="stable")])
    found = pd.concat(parts).drop_duplicates(["kernel", "reason"], ignore_index=True)
    return found[_FAILURE_COLUMNS].astype({"found": "Float64", "limit": "Float64"})


def _sections(found: pd.DataFrame, most: int) -> Iterator[Block]:
    for reason, rows in found.groupby("reason", sort=False):
        yield Point(f"{reason}:", f"{count(len(rows), 'kernel')}{f', the first {most:,} shown' * (len(rows) > most)}.")
        shown = rows.head(most)[["name", "target", "found", "limit"]].dropna(axis=1, how="all")
        limit = "Baseline" if str(reason).endswith("than in the baseline") else "Limit"
        if len(shown):
            yield shown.rename(columns={"name": "Kernel", "target": "Target", "found": "Found", "limit": limit})


def _rules(limits: Limits, has_baseline: bool, bounds: _Bounds) -> str:
    rules = [f"{name}={limit}" for name, limit in limits.items() if limit is not None]
    rules += ["the baseline"] * has_baseline
    excepted = int(np.any(list(bounds.is_own.values()), axis=0).sum())
    exceptions = f"exceptions for {count(excepted, 'kernel')}"
    return f"Held against {listing(rules + [exceptions] * (excepted > 0 or not rules))}."
