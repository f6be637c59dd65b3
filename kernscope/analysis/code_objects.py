"""The code objects that a load found, and their tables."""

import os
from collections.abc import Hashable, Sequence

import msgspec
import pandas as pd

from kernscope import columns
from kernscope.analysis import frames
from kernscope.analysis.batches import Batch
from kernscope.containers.source import Source
from kernscope.containers.walk import Place
from kernscope.formats.records import CodeObject, LdsSymbol
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import Target


class Found(msgspec.Struct, gc=False):
    """A code object, and where it was."""

    source: Source
    place: Place
    offset: int | None  # in the file, unless it is compressed
    size: int
    code: CodeObject
    batch: Batch | None = None  # its kernels, if they have left `code` for this

    def count_kernels(self) -> int:
        return len(self.batch.symbol if self.batch else self.code.kernels)

    def read(self) -> bytes:
        """Read it from its file again. Raises `FileChangedError` if that is no longer the same."""
        return dict(self.source.reopen([self.place.route]))[self.place.route]


def origins(found: Sequence[Found]) -> dict[str, pd.Categorical]:
    """Return the columns that kernels share with their code objects."""
    target_of, targets = frames.factorize(item.code.target for item in found)
    return {
        "file": frames.texts([item.source.name for item in found]),
        "arch": frames.texts([target.arch if target else None for target in targets], target_of),
        "target": frames.texts([str(target) if target else None for target in targets], target_of),
    }


def table(found: Sequence[Found], kernel_counts: list[int]) -> pd.DataFrame:
    codes = [item.code for item in found]
    target_of, targets = frames.factorize(code.target for code in codes)
    bundles: dict[Hashable, int] = {}
    data = {
        "place": [str(item.place) for item in found],
        "kernels": kernel_counts,
        "bundle": [bundles.setdefault(key, len(bundles)) if (key := _bundle_key(item)) else None for item in found],
        "offset": [item.offset for item in found],
        "size_bytes": [item.size for item in found],
        "stored_bytes": [round(item.size * (item.place.stored_share or 1)) for item in found],
        **{name: [getattr(code, name) for code in codes] for name in ("format", "abi", "version", "generic_version")},
        **{name: frames.texts([_setting(t, name) for t in targets], target_of) for name in ("xnack", "sramecc")},
    }
    return frames.table(columns.CODE_OBJECTS, {**data, **origins(found)})


def _bundle_key(item: Found) -> Hashable:
    if item.place.bundle is None:
        return None
    if isinstance(item.place.bundle[1], str):  # a name: its alternatives are spread over the files of a folder
        return os.path.dirname(item.source.path), item.place.bundle[1]
    return item.source.name, item.place.bundle


def _setting(target: Target | None, feature: str) -> str | None:
    if target is None:
        return None
    offered = target.arch in PROCESSORS and feature in PROCESSORS[target.arch].features
    pinned = {f"{feature}+": "on", f"{feature}-": "off"}
    return next((pinned[name] for name in target.features if name in pinned), "any" if offered else None)


def lds_symbols(found: Sequence[Found]) -> pd.DataFrame:
    rows = [(index, symbol) for index, item in enumerate(found) for symbol in item.code.lds_symbols]
    data = {name: [getattr(symbol, name) for _, symbol in rows] for name in LdsSymbol.__struct_fields__}
    return frames.table(columns.LDS_SYMBOLS, {**data, "code_object": [index for index, _ in rows]})
