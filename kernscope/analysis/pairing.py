"""Decide which kernel of one build is which of another. Where the evidence allows several answers, give none."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.signatures import parse, reveal
from kernscope.hardware.targets import Target
from kernscope.text import printable

WAYS = ("symbol", "function", "neighbours", "file", "figures", "launch", "copies")
_FIGURES = (
    *("occupancy", "vgprs", "agprs", "sgprs", "lds_bytes", "scratch_bytes", "vgpr_spills", "sgpr_spills"),
    *("dynamic_stack", "kernarg_bytes", "code_bytes", "wave_size", "workgroup_size", "allocated_vgprs"),
    *("allocated_sgprs", "allocated_lds_bytes", "allocated_scratch_bytes", "gprs", "stack_entries"),
)
_Fit = Callable[[Target, Target], bool]
# Which targets may be compared, in rounds. Each round takes the kernels that the one before left over.
_SAME_PROCESSOR: tuple[_Fit, ...] = (Target.__eq__, Target.admits, lambda old, new: old.arch == new.arch)
_ANY_PROCESSOR: tuple[_Fit, ...] = (lambda old, new: old._replace(arch=new.arch).admits(new), lambda old, new: True)


class Pairs(NamedTuple):
    """A row for each pair, and for each kernel that has no partner."""

    old: np.ndarray  # a position in the old table, or -1
    new: np.ndarray
    way: np.ndarray  # an index into WAYS, or -1
    ambiguous: np.ndarray  # no partner, because there are several candidates


def function_of(signature: str) -> str:
    """Return a signature without its return type and parameters.

    Examples
    --------
    >>> function_of("void blas::gemm<float, 4>(float*, int)")
    'blas::gemm<float, 4>'
    """
    parts = parse(signature)
    arguments = f"<{', '.join(parts.template_args)}>" if parts.template_args else ""
    return reveal(parts.scope.removeprefix("void ") + parts.base_name + arguments)


def pair(old: pd.DataFrame, new: pd.DataFrame, across_processors: bool = False) -> Pairs:
    """Pair two `kernels` tables. Code for `gfx90a` is paired with both `gfx90a:xnack+` and `gfx90a:xnack-`."""
    both = _Both(old, new)
    free, ambiguous = np.ones(len(both.is_new), bool), np.zeros(len(both.is_new), bool)
    found = [np.empty((3, 0), np.intp)]
    rounds = _ANY_PROCESSOR if across_processors else _SAME_PROCESSOR
    for number in range(len(rounds)):
        matcher = _Matcher(both, *both.lanes(free & ~ambiguous, rounds[number], rounds[:number]))
        ambiguous[matcher.run()] = True
        olds, news, ways = matcher.found
        free[matcher.rows[olds]] = free[matcher.rows[news]] = False
        found.append(np.array([matcher.rows[olds], matcher.rows[news] - len(old), ways]))
    left = np.flatnonzero(free)
    is_new = both.is_new[left]
    lone = np.array([np.where(is_new, -1, left), np.where(is_new, left - len(old), -1), np.full(len(left), -1)])
    olds, news, ways = np.hstack([*found, lone])
    return Pairs(olds, news, ways, np.append(np.zeros(len(olds) - len(left), bool), ambiguous[left]))


class _Both:
    """The old table's rows and then the new one's, with equal codes for equal values."""

    def __init__(self, old: pd.DataFrame, new: pd.DataFrame) -> None:
        self._tables = old, new
        self.is_new = np.arange(len(old) + len(new)) >= len(old)
        self.symbol = self.texts("symbol")[0]
        self.layout = self.texts("layout_id")[0]
        self.file, self.files = self.texts("file")
        self.signature, self.signatures = self.texts("signature")
        figures = {name: self.numbers(name) for name in _FIGURES if name in old and name in new}
        state = pd.DataFrame(figures | {"symbol": self.symbol, "layout": self.layout}, copy=False)
        self.figures = pd.util.hash_pandas_object(state, index=False).to_numpy()

    def texts(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Return codes and their texts, with "" for unknown. Control characters are spelled out, as in our CSV."""
        old, new = (table[name].array for table in self._tables)
        known = [*old.categories.tolist(), "", *new.categories.tolist(), ""]
        codes, distinct = frames.factorize(map(printable, known))
        split = len(old.categories) + 1
        return np.append(codes[:split][old.codes], codes[split:][new.codes]), distinct

    def numbers(self, name: str) -> np.ndarray:
        return np.concatenate([table[name].to_numpy(float, na_value=-1) for table in self._tables])

    def lanes(self, among: np.ndarray, fits: _Fit, tried: Iterable[_Fit]) -> tuple[np.ndarray, np.ndarray]:
        """Return rows, and a lane for each. A lane is an old and a new target that fit, so a row may be in several."""
        codes, names = self.texts("target")
        targets = [Target(arch, tuple(features)) for arch, *features in (name.split(":") for name in names)]
        olds, news = (
            {code: np.flatnonzero(side & (codes == code)) for code in np.unique(codes[side])}
            for side in (among & ~self.is_new, among & self.is_new)
        )
        lanes = [
            np.append(olds[a], news[b])
            for a, b in product(olds, news)
            if fits(targets[a], targets[b]) and not any(earlier(targets[a], targets[b]) for earlier in tried)
        ]
        return np.concatenate([np.empty(0, np.intp), *lanes]), np.repeat(np.arange(len(lanes)), list(map(len, lanes)))


class _Matcher:
    """One round. Candidates are positions in `rows`; those with one name in one lane form a group."""

    def __init__(self, both: _Both, rows: np.ndarray, lane: np.ndarray) -> None:
        self._both, self.rows, self._lane = both, rows, lane
        self._is_new, self._figures = both.is_new[rows], both.figures[rows]
        self._open = np.ones(len(rows), bool)
        self._group = _groups(lane, both.symbol[rows])
        self.found = np.empty((3, 0), np.intp)  # the old candidate, the new one, and the way

    def run(self) -> np.ndarray:
        """Pair by symbol, then the symbols that one side lacks by function. Return the rows that are in doubt."""
        strangers = ~self._contested()
        doubtful = self._resolve("symbol")
        signatures, of_each = np.unique(self._both.signature[self.rows[strangers]], return_inverse=True)
        function = np.full(len(self.rows), -1)
        function[strangers] = frames.factorize(function_of(self._both.signatures[i]) for i in signatures)[0][of_each]
        self._open, self._group = strangers, _groups(self._lane, function)
        return self.rows[doubtful | self._resolve("function")]

    def _resolve(self, way: str) -> np.ndarray:
        """Take the groups of one and one. In the others try each kind of evidence, the strongest first."""
        old_count, new_count = self._counts(self._group, self._open)
        self._accept(way, *self._candidates(self._open & ((old_count == 1) & (new_count == 1))[self._group]))
        if not (repeated := self._contested()).any():
            return repeated
        both, rows = self._both, self.rows
        old_kinds, new_kinds = self._counts(self._group, repeated & _firsts(self._group, self._is_new, self._figures))
        all_alike = ((old_kinds == 1) & (new_kinds == 1))[self._group]
        file, size = self._files(repeated), both.numbers("workgroup_size")[rows]
        for name, *evidence in (
            ("neighbours", self._code_objects()),
            ("file", file),
            ("figures", file, self._figures),
            ("figures", self._figures),
            ("launch", size, both.layout[rows]),
            ("launch", size),
        ):
            self._accept(name, *self._candidates(self._contested(), *evidence))
        # Dynamic LDS follows from Triton's tile sizes, but also from its version: it counts only if it explains all.
        olds, news = self._candidates(self._contested(), size, both.numbers("dynamic_lds_bytes")[rows])
        launch, unexplained = _groups(self._group, size), self._contested()
        unexplained[olds] = unexplained[news] = False
        is_whole = ~np.isin(launch[olds], launch[unexplained])
        self._accept("launch", olds[is_whole], news[is_whole])
        self._accept("copies", *self._candidates(self._contested() & all_alike))
        return self._contested()

    def _contested(self) -> np.ndarray:
        """Return the open candidates whose group has open ones on both sides."""
        return self._open & (np.minimum(*self._counts(self._group, self._open)) > 0)[self._group]

    def _counts(self, group: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        old, new = (np.bincount(group[among & side], minlength=len(group)) for side in (~self._is_new, self._is_new))
        return old, new

    def _candidates(self, among: np.ndarray, *evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pair within the groups that the evidence leaves, wherever the choice of partner makes no difference."""
        at = np.flatnonzero(among)
        group, kinds = np.zeros(len(among), np.intp), np.zeros(len(among), bool)
        group[at] = _groups(self._group[at], *(values[at] for values in evidence))
        kinds[at] = _firsts(group[at], self._is_new[at], self._figures[at])
        (old_count, new_count), (old_kinds, new_kinds) = self._counts(group, among), self._counts(group, kinds)
        is_clear = ((old_kinds == 1) & (old_count >= new_count)) | ((new_kinds == 1) & (new_count >= old_count))
        places = np.minimum(old_count, new_count) * is_clear
        chosen = []
        for side in (at[~self._is_new[at]], at[self._is_new[at]]):
            side = side[np.argsort(group[side], kind="stable")]
            rank = np.arange(len(side)) - np.searchsorted(group[side], group[side])
            chosen.append(side[rank < places[group[side]]])
        return chosen[0], chosen[1]

    def _accept(self, way: str, olds: np.ndarray, news: np.ndarray) -> None:
        self._open[olds] = self._open[news] = False
        self.found = np.hstack([self.found, [olds, news, np.full(len(olds), WAYS.index(way))]])

    def _code_objects(self) -> np.ndarray:
        """Give two code objects the same number if the pairs so far join them to each other and to no third."""
        file, label = self._both.file[self.rows], self._both.numbers("code_object")[self.rows]
        owner = _groups(self._lane, self._is_new, file, label)
        links = pd.DataFrame({"old": owner[self.found[0]], "new": owner[self.found[1]]}).drop_duplicates()
        links = links[~links["old"].duplicated(keep=False) & ~links["new"].duplicated(keep=False)]
        number = np.arange(len(owner))
        number[links["new"]] = links["old"]
        return number[owner]

    def _files(self, among: np.ndarray) -> np.ndarray:
        """Give two files the same number if their paths end in a way that no other file's does."""
        file = self._both.file[self.rows] * 2 + self._is_new
        number = np.arange(2 * len(self._both.files))
        endings = defaultdict(list)
        for code in np.unique(file[among]).tolist():
            for ending in _endings(self._both.files[code // 2]):
                endings[ending].append(code)
        for codes in endings.values():
            if len(codes) == 2 and codes[0] % 2 != codes[1] % 2:
                number[codes[1]] = codes[0]
        return number[file]


def _endings(path: str) -> Iterable[str]:
    parts = path.replace("\\", "/").split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _groups(*keys: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of the keys from 0."""
    group = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        group = pd.factorize(group * len(group) + pd.factorize(key)[0])[0]
    return group


def _firsts(*keys: np.ndarray) -> np.ndarray:
    return ~pd.Index(_groups(*keys)).duplicated()
