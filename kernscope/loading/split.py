"""Libraries whose GPU code was moved to kpack archives: read their share of those archives."""

import glob
import os
from collections import defaultdict
from collections.abc import Sequence

from kernscope.analysis.contents import Problem
from kernscope.containers.kpack import ARCH_PLACEHOLDER
from kernscope.containers.source import Source
from kernscope.containers.walk import Place
from kernscope.hardware.targets import Target
from kernscope.loading.files import Input, printable_path
from kernscope.loading.scan import Harvest, Scanner
from kernscope.text import clip, listing

_MOST_PATTERNS = 64


def follow(harvest: Harvest, inputs: Sequence[Input], wanted: Sequence[Target]) -> None:
    """Add the code that the harvest's references point to. An archive that was an input is not read twice."""
    if not harvest.references:
        return
    read = {item.source.path for item in inputs}
    keys_in: dict[str, set[str]] = defaultdict(set)
    searches = []
    for source, place, reference in harvest.references:
        folder = os.path.dirname(source.path)
        patterns = [os.path.normpath(os.path.join(folder, path)) for path in reference.patterns[:_MOST_PATTERNS]]
        paths = [path for pattern in patterns for path in _matches(pattern)] if source.path else []
        for path in paths:
            keys_in[path].add(reference.key)
        searches.append((source, place, reference.key, patterns, paths))
    scanner = Scanner(harvest, wanted)
    for path, keys in keys_in.items():
        if path not in read:
            item = Input(Source(printable_path(path), path), is_named=False)
            scanner.read(item, only=lambda place, keys=keys: _library_of(place) in keys)  # type: ignore[misc]
    present = {_library_of(item.place) for item in harvest.found}
    for source, place, key, patterns, paths in searches:
        if key not in present and not (paths and harvest.passed_over):
            names = listing([clip(printable_path(path), 300) for path in paths or patterns], 4) or "none is named"
            state = f"hold nothing for {clip(key, 200)}" if paths else "are missing"
            message = f"its GPU code was moved to kpack archives, which {state}: {names}"
            harvest.problems.append(Problem(source.name, str(place), message))


def _matches(pattern: str) -> list[str]:
    """The placeholder stands for a target, with or without features."""
    if "\0" in pattern:
        return []
    return sorted(map(os.path.realpath, glob.glob(glob.escape(pattern).replace(ARCH_PLACEHOLDER, "gfx*"))))


def _library_of(place: Place) -> str | None:
    """A key in an archive is the library's name, "#", and the number of its bundle."""
    key = place.bundle[1] if place.bundle else None
    return (key.rpartition("#")[0] or key) if isinstance(key, str) else None
