"""Write code objects out as files of their own."""

import os
import re
from collections import defaultdict
from itertools import count
from pathlib import Path

import pandas as pd

from kernscope.analysis.code_objects import Found
from kernscope.analysis.contents import Contents
from kernscope.containers.source import Source
from kernscope.containers.walk import Route
from kernscope.errors import NotRecordedError, UsageError

_SUFFIXES = {"linked": ".hsaco", "relocatable": ".o", "bitcode": ".bc", "spirv": ".spv"}


def extract(contents: Contents, code_objects: pd.DataFrame, folder: Path) -> list[Path]:
    """Return a path for each binary code object, in the table's order. Texts are left out."""
    by_source: dict[Source, dict[Route, int]] = defaultdict(dict)
    for label in code_objects.index:
        found = contents.found[label]
        if found.code.format in _SUFFIXES:
            by_source[found.source][found.place.route] = label
    if not by_source:
        raise NotRecordedError("There is no binary code object to extract.")
    paths = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source, labels in by_source.items():
            for route, data in source.reopen(labels):
                found = contents.found[labels[route]]
                paths[labels[route]] = _write(folder, _stem(found, labels[route]), _SUFFIXES[found.code.format], data)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from error
    return [paths[label] for label in sorted(paths)]


def _stem(found: Found, label: int) -> str:
    """No name from inside a container is used, and no character that could lead out of the folder."""
    name = f"{os.path.basename(found.source.name)[:100]}.{label}.{found.code.target or 'unknown'}"
    return re.sub(r"[^\w.+-]", "_", name, flags=re.ASCII).lstrip("._-")[:200]


def _write(folder: Path, stem: str, suffix: str, data: bytes) -> Path:
    """Take the first name that is free, or that already holds these bytes."""
    for number in count(1):
        path = folder / f"{stem}{f'~{number}' if number > 1 else ''}{suffix}"
        try:
            with path.open("xb") as file:  # fails on a link too, wherever that points
                file.write(data)
            break
        except FileExistsError:
            if (
                not path.is_symlink()
                and path.is_file()
                and path.stat().st_size == len(data)
                and path.read_bytes() == data
            ):
                break
    return path
