"""Run containers and formats over files. A batch's result is plain records, so it can come from another process."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import msgspec
from msgspec import Raw

from kernscope import formats
from kernscope.analysis import batches
from kernscope.analysis.batches import Batch
from kernscope.analysis.code_objects import Found
from kernscope.analysis.contents import Problem
from kernscope.binary.span import Span
from kernscope.containers import identify
from kernscope.containers.member import Damage, Reference
from kernscope.containers.source import Source
from kernscope.containers.walk import READ_ERRORS, Leaf, Place, Walk, cause
from kernscope.errors import FileChangedError
from kernscope.formats.records import UNRECORDED_ARGS, CodeObject
from kernscope.hardware import targets
from kernscope.hardware.targets import Target
from kernscope.loading.files import Input
from kernscope.loading.side_files import SideFiles

_READ_AHEAD = 16  # small files: parsing is a tenth quicker without system calls in between
_BATCH = 32  # kernels: fewer are not worth a batch of their own


class Harvest(msgspec.Struct):
    found: list[Found] = []
    problems: list[Problem] = []
    references: list[tuple[Source, Place, Reference]] = []
    passed_over: set[str] = set()  # targets that were present but not wanted

    def extend(self, other: "Harvest") -> None:
        self.found += other.found
        self.problems += other.problems
        self.references += other.references
        self.passed_over |= other.passed_over


def scan(
    inputs: Sequence[Input],
    wanted: Sequence[Target],
    report: Callable[[float], None] = lambda files: None,
    announce: Callable[[list[str]], None] = lambda symbols: None,
) -> Harvest:
    """Read these files. `report` hears how many are done, with the fraction of the current one.

    `announce` hears most symbols as they are found, some more than once.
    """
    scanner, harvest = Scanner(wanted, announce), Harvest()
    for start in range(0, len(inputs), _READ_AHEAD):
        group = inputs[start : start + _READ_AHEAD]
        for number, (item, whole) in enumerate([(item, item.source.read_if_small()) for item in group], start):
            report(number)
            harvest.extend(scanner.read(item, whole, lambda share, done=number: report(done + share)))  # type: ignore[misc]
    return harvest


class Scanner:
    """Reads files, and keeps one copy of each symbol and each argument layout."""

    def __init__(self, wanted: Sequence[Target], announce: Callable[[list[str]], None] = lambda symbols: None) -> None:
        self._wanted, self._announce = wanted, announce
        self._layouts: dict[bytes, Raw] = {}
        self._layout = UNRECORDED_ARGS  # the last that was looked up
        self._symbols: dict[str, tuple[str, Raw]] = {}
        self._last_symbols: list[str] = []  # of the last batch, as read
        self._last: tuple[list[str], list[Raw]] = ([], [])  # its shared symbols and layouts

    def read(
        self,
        item: Input,
        whole: Span | None = None,
        report: Callable[[float], None] = lambda share: None,
        only: Callable[[Place], bool] | None = None,
    ) -> Harvest:
        """Read a file, or `only` some members, from `whole` if given. Of one that changes meanwhile, nothing stays."""
        source, harvest, side_files = item.source, Harvest(), SideFiles(item)
        try:
            with nullcontext(whole) if whole else source.open() as span:
                for place, part in Walk(span, only):
                    if isinstance(part, Leaf):
                        side_files.offer(place, part.span, self._read_leaf(item, place, part, harvest))
                        if place.route and part.span.stream is span.stream:
                            report(part.span.start / span.size)
                    elif isinstance(part, Damage):
                        harvest.problems.append(Problem(source.name, str(place), part.message))
                    else:
                        harvest.references.append((source, place, part))
                if item.is_named and harvest == _NOTHING:
                    message = f"holds no AMD GPU code: it is {identify.describe(span)}"
                    harvest.problems.append(Problem(source.name, "", message))
        except FileChangedError:
            return Harvest(problems=[Problem(source.name, "", "changed while it was being read: load it again")])
        except READ_ERRORS as error:
            return Harvest(problems=[Problem(source.name, "", cause(error))])
        side_files.complete()
        return harvest

    def _read_leaf(self, item: Input, place: Place, leaf: Leaf, harvest: Harvest) -> list[CodeObject]:
        source = item.source
        try:
            objects = formats.read(leaf.span, leaf.head, self._wanted)
        except READ_ERRORS as error:
            if self._is_wanted(targets.from_text(place.target)):
                harvest.problems.append(Problem(source.name, str(place), cause(error)))
            return []
        if place.is_code and not objects:
            message = f"should be a code object, but is {identify.describe(leaf.span)}"
            harvest.problems.append(Problem(source.name, str(place), message))
        for code in objects:
            if code.abi is None and not code.kernels and code.format in ("bitcode", "spirv"):
                if not (place.is_code or (item.is_named and not place.route)):
                    continue  # any compiler's, for any machine
                code.target = code.target or targets.from_text(place.target)
            if not self._is_wanted(code.target):
                harvest.passed_over.add(str(code.target))
                continue
            offset = leaf.span.start if place.stored_share is None else None
            size = leaf.span.size // len(objects)
            harvest.found.append(Found(source, place, offset, size, code, self._keep(code, place)))
        return objects

    def _is_wanted(self, target: Target | None) -> bool:
        return not self._wanted or target is None or any(choice.admits(target) for choice in self._wanted)

    def _keep(self, code: CodeObject, place: Place) -> Batch | None:
        """Replace views into the note by shared copies. Side files and repeats need records, but never a bundle's."""
        if not place.bundle or len(code.kernels) < _BATCH:
            for kernel in code.kernels:
                kernel.symbol, kernel.args = self._shared(kernel.symbol, kernel.args)
            return None
        batch, code.kernels = batches.of(code.kernels), []
        if batch.symbol != self._last_symbols or batch.args != self._last[1]:  # a bundle's objects mostly agree
            self._last_symbols = batch.symbol
            symbols, layouts = zip(*map(self._shared, batch.symbol, batch.args), strict=True)
            self._last = list(symbols), list(layouts)
            self._announce(self._last[0])
        batch.symbol, batch.args = self._last
        return batch

    def _shared(self, symbol: str, layout: Raw) -> tuple[str, Raw]:
        """A symbol seen before nearly always has the same layout, and a new one often its neighbour's."""
        known = self._symbols.get(symbol)
        if known is None or known[1] != layout:
            if layout != self._layout:  # comparing is quicker than hashing
                data = bytes(layout)
                self._layout = self._layouts.get(data) or self._layouts.setdefault(data, Raw(data))
            known = self._symbols[symbol] = (known[0] if known else symbol.removesuffix(".kd"), self._layout)
        return known


_NOTHING = Harvest()
