"""Sort kernels into profiles, so that figures are worked out and kept once for each.

Kernels of one profile have the same processor, figures, arguments and descriptor, but for the size and offset of
their code. A large library has 2 to 30 kernels to a profile.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.batches import Batch, Unusual
from kernscope.formats import descriptor
from kernscope.formats.records import FIGURES

_AT_ONCE = 1 << 16  # kernels that are compared with each other: more would cost memory
_CODE_BYTES = FIGURES.index("code_bytes")
_ENTRY = descriptor.FIELD["kernel_code_entry_byte_offset"].offset // 8
_MIXER = 0x5851F42D4C957F2D  # any large odd number


class Descriptors(NamedTuple):
    """Each kernel's descriptor or `amd_kernel_code_t`. One that has neither gets no bytes."""

    sizes: np.ndarray  # by profile
    records: np.ndarray  # by profile: a row of bytes
    profile_of: np.ndarray  # by the kernel's label
    entries: np.ndarray  # by the kernel's label: the offset of its code, where the record has 0 for it; else 0

    def sizes_of(self, labels: np.ndarray) -> np.ndarray:
        return self.sizes[self.profile_of[labels]]

    def of_each(self, labels: np.ndarray) -> np.ndarray:
        """Return a row of bytes for each kernel. Those past the end of its record are 0."""
        records = self.records.take(self.profile_of[labels], axis=0)
        records.view("<i8")[:, _ENTRY] |= self.entries[labels]
        return records

    def of(self, label: int) -> bytes:
        return self.of_each(np.array([label]))[0, : self.sizes[self.profile_of[label]]].tobytes()


class _Compared(NamedTuple):
    example_of: np.ndarray  # by kernel, as are the next two
    code_bytes: np.ndarray
    entries: np.ndarray
    figures: np.ndarray  # by profile, along the last axis
    words: np.ndarray


class Profiles:
    """The kernels of one or more batches. What ends in `_of` has a code for each kernel."""

    def __init__(self, batches: Sequence[Batch], arch_of: np.ndarray) -> None:
        self._number_symbols_and_layouts(batches)
        shape_of, self.required_sizes = _required_sizes(batches)
        compared = []
        unusual: dict[int, Unusual] = {}
        for start, stop, group in _groups(batches):
            own = {at + row: fields for at, batch in _with_starts(group) for row, fields in batch.unusual.items()}
            codes = [each[start:stop] for each in (arch_of, self.layout_of, shape_of)]
            compared.append(_compare(group, start, codes, list(own)))
            unusual |= {start + row: fields for row, fields in own.items()}
        example_of, self.code_bytes, entries, figures, words = (
            np.concatenate(arrays, axis=-1) for arrays in zip(*compared, strict=True)
        )
        is_example = example_of == np.arange(len(example_of))
        self.examples = np.flatnonzero(is_example)  # a kernel of each profile
        self.profile_of = frames.narrow(np.cumsum(is_example) - 1)[example_of]
        self.shapes = shape_of[self.examples]  # by profile: an index into `required_sizes`
        self.figures = dict(zip(FIGURES, figures.astype(np.int64), strict=True))
        del self.figures["code_bytes"]
        self.unusual = dict(zip(self.profile_of[list(unusual)].tolist(), unusual.values(), strict=True))
        self.descriptors = Descriptors(*_records(words, self.unusual), self.profile_of, entries)

    def _number_symbols_and_layouts(self, batches: Sequence[Batch]) -> None:
        distinct = {id(batch.symbol): batch for batch in batches}.values()
        lengths = np.array([len(batch.symbol) for batch in distinct])
        rows = frames.expand(lengths, frames.factorize(id(batch.symbol) for batch in batches)[0])

        codes, self.symbols = frames.factorize(chain.from_iterable(batch.symbol for batch in distinct))
        self.symbol_of = frames.narrow(codes)[rows]
        layouts = list(chain.from_iterable(batch.args for batch in distinct))
        codes, _ = pd.factorize(np.fromiter(map(id, layouts), np.int64))  # the scan made equal layouts one object
        self.layout_of = frames.narrow(codes)[rows]
        self.layouts = [layouts[index] for index in np.unique(codes, return_index=True)[1]]


def _groups(batches: Sequence[Batch]) -> Iterator[tuple[int, int, Sequence[Batch]]]:
    """Yield runs of batches, with the kernels at which they start and stop."""
    first = start = stop = 0
    for number, batch in enumerate(batches, 1):
        stop += len(batch.symbol)
        if stop - start >= _AT_ONCE or number == len(batches):
            yield start, stop, batches[first:number]
            first, start = number, stop


def _with_starts(batches: Sequence[Batch]) -> Iterator[tuple[int, Batch]]:
    return zip(accumulate((len(batch.symbol) for batch in batches), initial=0), batches, strict=False)


def _required_sizes(batches: Sequence[Batch]) -> tuple[np.ndarray, list[tuple[int, ...] | None]]:
    """Return a code for each kernel, and the sizes that they stand for. The first is None."""
    codes = np.zeros(sum(len(batch.symbol) for batch in batches), np.int32)
    code_of: dict[tuple[int, ...] | None, int] = {None: 0}
    for start, batch in _with_starts(batches):
        if sizes := batch.required_size:
            codes[start : start + len(sizes)] = [code_of.setdefault(size, len(code_of)) for size in sizes]
    return codes, list(code_of)


def _compare(batches: Sequence[Batch], start: int, codes: list[np.ndarray], unusual: list[int]) -> _Compared:
    """Each unusual kernel is a profile of its own."""
    figures = np.concatenate([batch.figures for batch in batches], axis=1)
    words = np.frombuffer(bytearray().join([batch.descriptors for batch in batches]), "<i8")
    words = words.reshape(-1, descriptor.SIZE // 8).T
    code_bytes, entries = figures[_CODE_BYTES].copy(), frames.narrow(words[_ENTRY]).copy()
    figures[_CODE_BYTES] = words[_ENTRY] = 0
    own = np.full(len(entries), -1)
    own[unusual] = unusual
    example_of = _examples([own, *codes, *figures, *words])
    examples = np.flatnonzero(example_of == np.arange(len(own)))
    return _Compared(start + example_of, code_bytes, entries, figures.take(examples, 1), words[:, examples])


def _examples(columns: list[np.ndarray]) -> np.ndarray:
    """For each row, return the one that stands for it. A digest proposes it, and a comparison decides."""
    rows = np.arange(len(columns[0]))
    columns = [column for column in columns if (column != column[:1]).any()]
    digest = np.zeros(len(rows), np.int64)
    for column in columns:
        digest *= _MIXER
        digest += column
    codes, distinct = pd.factorize(digest)
    chosen = np.empty(len(distinct), np.intp)
    chosen[codes] = rows
    example_of, differs = chosen[codes], np.zeros(len(rows), bool)
    for column in columns:
        differs |= column != column.take(example_of)
    return np.where(differs, rows, example_of)


def _records(words: np.ndarray, unusual: dict[int, Unusual]) -> tuple[np.ndarray, np.ndarray]:
    """Return the size and the bytes of each profile's record."""
    others = {i: row.descriptor for i, row in unusual.items() if len(row.descriptor) != descriptor.SIZE}
    sizes = np.full(words.shape[1], descriptor.SIZE, np.int16)
    records = np.zeros((len(sizes), max([descriptor.SIZE, *map(len, others.values())])), np.uint8)
    records.view("<i8")[:, : len(words)] = words.T
    for profile, data in others.items():
        sizes[profile], records[profile, : len(data)] = len(data), np.frombuffer(data, np.uint8)
    return sizes, records
