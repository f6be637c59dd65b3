"""Run containers and formats over files. A batch's result is plain records, so it can come from another process."""

from collections.abc import Callable, Sequence
from operator import attrgetter

import msgspec
from msgspec import Raw
from msgspec.structs import astuple

from kernscope import formats
from kernscope.analysis import batches
from kernscope.analysis.batches import Batch
from kernscope.analysis.code_objects import Found
from kernscope.analysis.contents import Problem
from kernscope.binary.span import Span
from kernscope.containers import identify
from kernscope.containers.member import Damage, Reference
from kernscope.containers.source import Source
from kernscope.containers.walk import READ_ERRORS, TOP, Leaf, Lull, Place, Walk, cause
from kernscope.errors import FileChangedError
from kernscope.formats.records import UNRECORDED_ARGS, CodeObject
from kernscope.hardware import targets
from kernscope.hardware.targets import Target
from kernscope.loading.files import Input
from kernscope.loading.side_files import SideFiles, may_have_side_file

_READ_AHEAD = 16  # small files: parsing is a tenth quicker without system calls in between
_NEWS = 128  # symbols that are worth announcing
_BATCH = 32  # kernels: fewer are not worth a batch of their own


class Harvest(msgspec.Struct):
    found: list[Found] = []
    problems: list[Problem] = []
    references: list[tuple[Source, Place, Reference]] = []
    passed_over: list[str] = []  # the target of each code object that was not wanted

    def extend(self, other: "Harvest") -> None:
        for own, more in zip(astuple(self), astuple(other), strict=True):
            own += more

    def mark(self) -> tuple[int, ...]:
        return len(self.found), len(self.problems), len(self.references), len(self.passed_over)

    def go_back(self, mark: tuple[int, ...]) -> None:
        for own, length in zip(astuple(self), mark, strict=True):
            del own[length:]


def scan(
    inputs: Sequence[Input],
    wanted: Sequence[Target],
    report: Callable[[float], None] = lambda files: None,
    announce: Callable[[list[str], bool], None] = lambda symbols, is_lull: None,
) -> Harvest:
    """Read these files. `report` hears how many are done, with the fraction of the current one.

    `announce` hears most symbols as they are found, some more than once; and whether a lull follows.
    """
    scanner = Scanner(Harvest(), wanted, report, announce)
    for start in range(0, len(inputs), _READ_AHEAD):
        report(start)
        group = inputs[start : start + _READ_AHEAD]
        for item, whole in zip(group, [item.source.read_if_small() for item in group], strict=True):
            scanner.read(item, whole)
    return scanner.harvest


class Scanner:
    """Reads files into a harvest, and keeps one copy of each symbol and each argument layout."""

    def __init__(
        self,
        harvest: Harvest,
        wanted: Sequence[Target],
        report: Callable[[float], None] = lambda files: None,
        announce: Callable[[list[str], bool], None] = lambda symbols, is_lull: None,
    ) -> None:
        self.harvest, self._wanted, self._report, self._announce = harvest, wanted, report, announce
        self._done = 0  # files
        self._layouts: dict[bytes, Raw] = {}
        self._layout = UNRECORDED_ARGS  # the last that was looked up
        self._symbols: dict[str, tuple[str, Raw]] = {}
        self._unannounced: list[str] = []
        self._last_symbols: list[str] = []  # of the last batch, as read
        self._last: tuple[list[str], list[Raw]] = ([], [])  # its shared symbols and layouts

    def read(self, item: Input, whole: Span | None = None, only: Callable[[Place], bool] | None = None) -> None:
        """Read a file, or `only` some members, from `whole` if given. Of one that changes meanwhile, nothing stays."""
        mark = self.harvest.mark()
        try:
            if whole:
                self._read_span(item, whole, only, mark)
            else:
                self._report(self._done)
                with item.source.open() as span:
                    self._read_span(item, span, only, mark)
        except (FileChangedError, *READ_ERRORS) as error:
            self.harvest.go_back(mark)
            has_changed = isinstance(error, FileChangedError)
            self._complain(item, TOP, "changed while it was being read: load it again" if has_changed else cause(error))
        self._done += 1

    def _read_span(self, item: Input, span: Span, only: Callable[[Place], bool] | None, mark: tuple[int, ...]) -> None:
        side_files, is_in_order = None, True
        for place, part in Walk(span, only):
            if isinstance(part, Leaf):
                objects = self._read_leaf(item, place, part)
                if not place.bundle and (place.route or may_have_side_file(item.source.path)):
                    side_files = side_files or SideFiles(item)
                    side_files.offer(place, part.span, objects)
                if place.route and part.span.stream is span.stream:
                    self._report(self._done + part.span.start / span.size)
            elif isinstance(part, Damage):
                self._complain(item, place, part.message)
            elif isinstance(part, Lull):
                self._tell(is_lull=True)
                is_in_order = False
            else:
                self.harvest.references.append((item.source, place, part))
        if side_files:
            side_files.complete()
        if not is_in_order:
            self.harvest.found[mark[0] :] = sorted(self.harvest.found[mark[0] :], key=attrgetter("place.route"))
        if item.is_named and self.harvest.mark() == mark:
            self._complain(item, TOP, f"holds no AMD GPU code: it is {identify.describe(span)}")

    def _read_leaf(self, item: Input, place: Place, leaf: Leaf) -> list[CodeObject]:
        try:
            objects = formats.read(leaf.span, leaf.head, self._wanted)
        except READ_ERRORS as error:
            if self._is_wanted(targets.from_text(place.target)):
                self._complain(item, place, cause(error))
            return []
        if place.is_code and not objects:
            self._complain(item, place, f"should be a code object, but is {identify.describe(leaf.span)}")
        for code in objects:
            if code.abi is None and not code.kernels and code.format in ("bitcode", "spirv"):
                if not (place.is_code or (item.is_named and not place.route)):
                    continue  # any compiler's, for any machine
                code.target = code.target or targets.from_text(place.target)
            if self._wanted and not self._is_wanted(code.target):
                self.harvest.passed_over.append(str(code.target))
                continue
            offset = leaf.span.start if place.stored_share is None else None
            size = leaf.span.size // len(objects)
            self.harvest.found.append(Found(item.source, place, offset, size, code, self._keep(code, place)))
        if len(self._unannounced) >= _NEWS:
            self._tell(is_lull=False)
        return objects

    def _tell(self, is_lull: bool) -> None:
        self._announce(self._unannounced, is_lull)
        self._unannounced = []

    def _complain(self, item: Input, place: Place, message: str) -> None:
        self.harvest.problems.append(Problem(item.source.name, str(place), message))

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
        batch.symbol, batch.args = self._last
        return batch

    def _shared(self, symbol: str, layout: Raw) -> tuple[str, Raw]:
        """A symbol seen before nearly always has the same layout, and a new one often its neighbour's."""
        known = self._symbols.get(symbol)
        if known is None or known[1] != layout:
            if layout != self._layout:  # comparing is quicker than hashing
                data = bytes(layout)
                self._layout = self._layouts.get(data) or self._layouts.setdefault(data, Raw(data))
            name = known[0] if known else symbol.removesuffix(".kd")
            known = self._symbols[symbol] = (name, self._layout)
            self._unannounced.append(name)
        return known
