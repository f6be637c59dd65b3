"""Complete Triton kernels from their side files: the code object itself says that it uses no LDS."""

import os
from collections.abc import Sequence

from kernscope.binary.span import Span
from kernscope.containers import triton
from kernscope.containers.source import Source
from kernscope.containers.walk import READ_ERRORS, Place, cause
from kernscope.errors import FileChangedError
from kernscope.formats.records import CodeObject, Kernel, decode_args
from kernscope.loading.files import Input

_UNKNOWN = "so its dynamic LDS is unknown and its occupancy may be too high. Give it with launch(dynamic_lds_bytes=...)"
_Side = triton.Launch | str | None  # the string says why it is unusable


def may_have_side_file(name: str) -> bool:
    """What has no name may be a compiled Triton kernel, which brings its launch along."""
    return not name or name.endswith(triton.SUFFIXES)


class SideFiles:
    """For one input. In an archive, a side file may come before or after its kernel, so `complete` comes last."""

    def __init__(self, item: Input) -> None:
        self._item = item
        self._members: dict[str, _Side] = {}
        self._waiting: list[tuple[str | None, CodeObject, bool]] = []

    def offer(self, place: Place, span: Span, objects: Sequence[CodeObject]) -> None:
        """Take note of a file or a member, and of the code objects that it holds."""
        name = str(place) if place.route else self._item.source.path
        if place.route and name.endswith(".json"):
            self._members[name] = _read(span)
        elif may_have_side_file(name):
            for code in objects:
                if len(code.kernels) == 1 and code.abi == "hsa":
                    side = f"{os.path.splitext(name)[0]}.json" if name else None
                    if side and not place.route:
                        self._members[side] = _read_file(side)
                    is_settled = self._item.launch or isinstance(self._members.get(side or ""), triton.Launch)
                    self._waiting.append((side, code, not is_settled and _looks_like_triton(code.kernels[0], span)))

    def complete(self) -> None:
        """Give each lone kernel its launch, or say that it is missing."""
        for side, code, looks_like_triton in self._waiting:
            kernel, launch = code.kernels[0], self._members.get(side) if side else self._item.launch
            if isinstance(launch, triton.Launch) and launch.name in (None, kernel.symbol):
                extra = kernel.more()
                extra.dynamic_lds_bytes, extra.uses_dynamic_lds = launch.shared, launch.shared > 0
                extra.launch_size = launch.num_warps * kernel.wave_size if kernel.wave_size > 0 else None
            elif launch is not None or looks_like_triton:
                if launch is None:
                    why = f"{kernel.symbol} looks like a Triton kernel but has no .json side file"
                else:
                    reason = launch if isinstance(launch, str) else f"it is for {launch.name}"
                    why = f"its side file {os.path.basename(side or '')} is unusable ({reason})"
                kernel.more().uses_dynamic_lds = True
                code.problems.append(f"{why}, {_UNKNOWN}")


def _read(span: Span) -> _Side:
    try:
        return triton.read_side_file(span)
    except READ_ERRORS as error:
        return cause(error)


def _read_file(path: str) -> _Side:
    try:
        with Source(path, path).open() as span:
            return _read(span)
    except FileNotFoundError:
        return None
    except (FileChangedError, *READ_ERRORS) as error:
        return cause(error)


def _looks_like_triton(kernel: Kernel, span: Span) -> bool:
    """Triton signs nothing, as clang does. Its kernels have a plain name, no LDS, and scratch pointers last."""
    if kernel.static_lds_bytes != 0 or kernel.symbol.startswith("_Z") or kernel.max_workgroup_size % 32:
        return False
    try:
        args = [arg for arg in decode_args(kernel.args) or () if not arg.hidden]
    except READ_ERRORS:
        return False
    if not args or any(arg.name for arg in args) or args[-1].kind != "global_buffer":
        return False
    data = span.peek(0, 1 << 24).replace(b"\0", b"")  # so that UTF-16 matches too
    return b"__hip_cuid" not in data and (b"triton" in data or b"clang version" not in data)
