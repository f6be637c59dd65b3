"""`load()`: find the files, run containers and formats over them, and build the tables once."""

import gc
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from typing import Any

from kernscope.analysis.code_objects import Found
from kernscope.analysis.naming import Naming
from kernscope.containers import triton
from kernscope.errors import KernscopeWarning, NoCodeError
from kernscope.hardware import targets
from kernscope.hardware.targets import Target
from kernscope.library import Library
from kernscope.loading import repeats, split, tables
from kernscope.loading.files import Input, Inputs
from kernscope.loading.progress import Progress
from kernscope.loading.scan import Harvest, scan
from kernscope.text import clip, count, listing, printable

_MOST_BATCHES = 256  # for an executor: enough to even the load out, few enough to keep scheduling cheap


def load(
    source: Any,
    *,
    arch: str | Iterable[str] | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Library:
    """Read AMD GPU code into a `Library`. Files are recognised by their content.

    Parameters
    ----------
    source
        A path, a folder, a glob, bytes, pasted text, a compiled Triton kernel, or a list of those.
    arch
        Read only these processors, targets or products. It also names the processor of a build log.
    executor
        Any `concurrent.futures` executor, to spread the files over. Its workers must see the same paths.
    progress
        Show a progress bar. By default one appears after a second.

    Raises
    ------
    NoCodeError
        If nothing could be read. Otherwise, what was skipped is in `Library.problems`, with one warning.

    Examples
    --------
    >>> lib = load("/opt/rocm/lib/librocsparse.so", arch="MI300X")  # doctest: +SKIP
    """
    wanted = [targets.parse(name) for name in ([arch] if isinstance(arch, str) else arch or ())]
    with _collector_paused(), closing(Naming()) as naming:
        given = Inputs(source)
        harvest = Harvest(problems=given.problems)
        with closing(Progress(len(given.inputs), progress)) as bar:
            if executor is None:
                harvest.extend(scan(given.inputs, wanted, bar.report, naming.expect))
            else:
                _spread(executor, given.inputs, wanted, bar, harvest)
        split.follow(harvest, given.inputs, wanted)
        if not any(map(_is_usable, harvest.found)):
            raise NoCodeError(printable(_why_nothing(given, wanted, harvest)))
        found = repeats.without_repeats(harvest.found)
        library = Library(tables.build(found, harvest.problems, harvest.passed_over, naming))
    if len(problems := library.problems):
        first = _sentence(*problems.iloc[0])
        message = f"{count(len(problems), 'problem')} while loading; see .problems. The first: {first}"
        warnings.warn(printable(message), KernscopeWarning, stacklevel=2)
    return library


def triton_cache(**options: Any) -> Library:
    """Load the Triton and PyTorch Inductor caches from their usual places. The options are those of `load`."""
    return load(triton.cache_folders(), **options)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes millions of short-lived tuples and no cycles: collecting among them would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _spread(executor: Executor, inputs: list[Input], wanted: Sequence[Target], bar: Progress, into: Harvest) -> None:
    size = -(-len(inputs) // _MOST_BATCHES) or 1
    futures = [executor.submit(scan, inputs[start : start + size], wanted) for start in range(0, len(inputs), size)]
    try:
        for number, future in enumerate(futures):
            bar.report(number * size)
            into.extend(future.result())
    finally:
        for future in futures:
            future.cancel()


def _is_usable(item: Found) -> bool:
    """A sound code object may have no kernels; one with nothing but problems is as good as none."""
    return bool(item.count_kernels() or item.code.functions or not item.code.problems)


def _sentence(file: str, place: str, message: str) -> str:
    return f"{file}{f' ({clip(place, 200)})' if place else ''}: {message}{'' if message.endswith('?') else '.'}"


def _why_nothing(given: Inputs, wanted: Sequence[Target], harvest: Harvest) -> str:
    causes = [_sentence(problem.file, problem.place, problem.message) for problem in harvest.problems]
    causes += [_sentence(item.source.name, str(item.place), item.code.problems[0]) for item in harvest.found[:1]]
    what = listing(given.names, 3)
    if harvest.passed_over:
        asked, present = listing([str(target) for target in wanted]), listing(sorted(set(harvest.passed_over)), 40)
        causes.insert(0, f"{what}: no code for {asked}, only for {present}.")
    if causes:
        return " ".join(causes[:3]) + (f" There are {len(causes) - 3:,} more problems." if len(causes) > 3 else "")
    if not given.names:
        return "There is nothing to load: the list is empty."
    if not given.inputs:
        return f"{what}: no AMD GPU code, as there are no files in it."
    endings = sorted({os.path.splitext(item.source.name)[1] or "no extension" for item in given.inputs})
    return f"{what}: no AMD GPU code in {count(len(given.inputs), 'file')} ({listing(endings, 8)})."
