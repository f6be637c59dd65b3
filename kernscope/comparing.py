"""`diff` and `check`: what changed between two builds, and whether a build may merge."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from kernscope import columns
from kernscope.analysis import changes, diff_summary, frames, gate, pairing, saved, selection
from kernscope.analysis.diff_summary import Build
from kernscope.errors import KernscopeWarning, UsageError
from kernscope.library import Library
from kernscope.loading import load
from kernscope.report import Report
from kernscope.text import listing, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from kernscope.kernel import Kernel
    from kernscope.widgets.diff import DiffExplorer


class Pair(NamedTuple):
    """The two sides of a row: each a Kernel, a row of a saved table, or None where that build lacks it."""

    old: Kernel | pd.Series | None
    new: Kernel | pd.Series | None


class Diff:
    """Two builds compared. Get one from `kernscope.diff`.

    Attributes
    ----------
    old, new
        Each build: a Library, or the `kernels` table if that is all there is.
    """

    def __init__(self, old: Library | pd.DataFrame, new: Library | pd.DataFrame, across_processors: bool) -> None:
        self.old, self.new = old, new
        self._builds = _build(old), _build(new)
        before, after = (build.kernels for build in self._builds)
        self._table = changes.table(before, after, pairing.pair(before, after, across_processors))

    @property
    def table(self) -> pd.DataFrame:
        """One row per pair, and per kernel that only one build has, the worst first."""
        return frames.hand_out(self._table)

    @property
    def totals(self) -> pd.DataFrame:
        """One row per figure: sums over all pairs and over the affected ones, and how many it helped and hurt."""
        return diff_summary.totals(self._table)

    @property
    def needs_attention(self) -> bool:
        """Whether there is a finding, on which the command exits with 1.

        That is a hurt kernel, an added one that spills or cannot launch, or a part that could not be read or paired.
        """
        return diff_summary.needs_attention(self._table, *self._builds)

    def summary(self, worst: int = 10) -> Report:
        """Return the verdict, the `worst` kernels and the totals. A notebook shows this for a Diff."""
        return diff_summary.report(self._table, *self._builds, worst)

    def pair(self, row: int) -> Pair:
        """Return the old and the new kernel of a row of `table`."""
        if row not in self._table.index:
            raise UsageError(f"The diff has no row {row!r}: there are {len(self._table):,}, counted from 0.")
        return Pair(_one(self.old, self._table.at[row, "old_row"]), _one(self.new, self._table.at[row, "new_row"]))

    def plot(self, figure: str | None = None, *, ax: Any = None) -> Axes:
        """Draw how many kernels each figure helped and hurt or, for one figure such as "vgprs", old against new."""
        from kernscope.plots.diff import plot_figure, plot_totals

        return plot_totals(self._table, ax=ax) if figure is None else plot_figure(self._table, figure, ax=ax)

    def explore(self) -> DiffExplorer:
        """Return the explorer: search, filter and sort the pairs, and see the two kernels side by side."""
        from kernscope.widgets.diff import DiffExplorer

        return DiffExplorer(self)

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()


def diff(
    old: Any,
    new: Any,
    *,
    arch: str | Iterable[str] | None = None,
    old_arch: str | None = None,
    new_arch: str | None = None,
) -> Diff:
    """Compare two builds, kernel by kernel.

    Parameters
    ----------
    old, new
        A Library, anything that `load` takes, or a `kernels` table: a DataFrame, or the path of a CSV or Parquet file.
    arch
        Compare only these processors, targets or products.
    old_arch, new_arch
        Compare one processor's code with another's.

    Examples
    --------
    >>> import kernscope as ks
    >>> worst = diff(ks.example("gemm", compiler="clang-19"), ks.example("gemm"), arch="MI300X").table.iloc[0]
    >>> worst["name"], worst["status"], worst["harm"]
    ('gemm_register_tiled<12>', 'hurt', 'lost waves')
    """
    across = old_arch is not None
    if across != (new_arch is not None) or (across and arch is not None):
        raise UsageError("Give either arch, or both old_arch and new_arch.")
    return Diff(open_build(old, old_arch or arch), open_build(new, new_arch or arch), across)


def check(
    lib: Any,
    *,
    max_scratch_bytes: int | None = None,
    max_spills: int | None = None,
    min_occupancy: float | None = None,
    baseline: Any = None,
    allow: Mapping[str, gate.Limits | None] | Iterable[str] | None = None,
    allow_problems: Iterable[str] | None = None,
    worst: int = 20,
) -> Report:
    """Raise an AssertionError unless every kernel keeps the limits and is no worse than in the baseline.

    A figure that is needed but unknown, a kernel that cannot launch, a problem while loading and an empty selection
    all fail.

    Parameters
    ----------
    lib, baseline
        Anything that `diff` takes. Against the baseline, more spills, more scratch and fewer waves fail.
    max_scratch_bytes, max_spills, min_occupancy
        Bytes per work-item; VGPRs and SGPRs together; waves per SIMD.
    allow
        Exceptions, as in `{"gemm*": {"max_spills": 5}}`. A pattern matches a whole function name, signature or symbol.
        Its limits replace the general ones and the baseline; None lifts one, and a list of patterns lifts all.
        Of several that match, the one with the most characters besides wildcards counts.
    allow_problems
        Patterns for the files or the messages of `Library.problems` that may pass.
    worst
        How many kernels each table of the message shows.

    Returns
    -------
    Report
        What was checked. Exceptions that match nothing are listed in it, and in a warning.

    Raises
    ------
    CheckError
        An AssertionError, whose `failures` is a DataFrame of them all.

    Examples
    --------
    >>> import kernscope as ks
    >>> check(ks.example("gemm"), max_spills=0).title
    'Check passed: 35 kernels checked'
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    limits = {"max_scratch_bytes": max_scratch_bytes, "max_spills": max_spills, "min_occupancy": min_occupancy}
    outcome = judge(lib, limits, baseline, allow, allow_problems, worst)
    if not outcome.passed:
        raise gate.CheckError(outcome.report, outcome.failures)
    if outcome.unused:
        unused = listing(outcome.unused, len(outcome.unused))
        warnings.warn(printable(f"Exceptions that match nothing: {unused}."), KernscopeWarning, stacklevel=2)
    return outcome.report


def judge(lib: Any, limits: gate.Limits, baseline: Any, allow: Any, allow_problems: Any, worst: int) -> gate.Outcome:
    """Run a check, and return how it went."""
    limits, exceptions = gate.checked_limits(limits), gate.exceptions_of(allow)
    if baseline is None and all(limit is None for each in (limits, *exceptions.values()) for limit in each.values()):
        raise UsageError("There is nothing to check against: give a limit or a baseline.")
    build = _build(open_build(lib))
    before = None if baseline is None else _build(open_build(baseline))
    return gate.run(build, limits, before, exceptions, gate.patterns_of(allow_problems), max(worst, 0))


def open_build(source: Any, arch: str | Iterable[str] | None = None) -> Library | pd.DataFrame:
    """Return a Library or a `kernels` table, with only the kernels for `arch`."""
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, pd.DataFrame):
        source = saved.restore(source, "The DataFrame")
    elif saved.is_saved(source):
        source = saved.read(source)
    elif not isinstance(source, Library):
        return load(source, arch=arch)
    if not (wanted := [arch] if isinstance(arch, str) else list(arch or ())):
        return source
    kernels = _build(source).kernels
    rows = np.any([selection.by_target(kernels, gpu) for gpu in wanted], axis=0)
    if not rows.any():
        present = listing(sorted(kernels["target"].dropna().unique()), 40) or "no named processor"
        raise UsageError(printable(f"One build has no kernels for {listing(wanted)}, only for {present}."))
    return source[rows]


def _build(source: Library | pd.DataFrame) -> Build:
    if isinstance(source, Library):
        return Build(source.kernels, source.problems)
    return Build(frames.hand_out(source), frames.table(columns.PROBLEMS, {name: [] for name in columns.PROBLEMS}))


def _one(source: Library | pd.DataFrame, label: Any) -> Kernel | pd.Series | None:
    if pd.isna(label):
        return None
    return source.kernel(int(label)) if isinstance(source, Library) else source.loc[int(label)]
