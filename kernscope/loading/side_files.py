"""Complete a Triton kernel from its side file: the code object itself says that it uses no LDS."""

import os

import msgspec

from kernscope.containers import triton
from kernscope.containers.source import Source
from kernscope.containers.walk import READ_ERRORS, cause
from kernscope.errors import FileChangedError
from kernscope.formats.records import CodeObject, Kernel, decode_args
from kernscope.loading.files import Input

_UNKNOWN = "so its dynamic LDS is unknown and its occupancy may be too high. Give it with launch(dynamic_lds_bytes=...)"


def complete_triton(item: Input, code: CodeObject) -> None:
    """Give a lone kernel its launch, or say that it is missing."""
    if len(code.kernels) != 1 or code.abi != "hsa":
        return
    kernel, path, launch = code.kernels[0], item.source.path, item.launch
    if launch is None and path and not path.endswith(triton.SUFFIXES):
        return
    side = f"{os.path.splitext(path)[0]}.json"
    if path and os.path.isfile(side):
        try:
            with Source(side, side) as span:
                launch = triton.read_side_file(span)
        except (FileChangedError, *READ_ERRORS) as error:
            kernel.more().uses_dynamic_lds = True
            code.problems.append(f"its side file {os.path.basename(side)} is unusable ({cause(error)}), {_UNKNOWN}")
            return
    if launch is not None and launch.name in (None, kernel.symbol):
        extra = kernel.more()
        extra.dynamic_lds_bytes, extra.uses_dynamic_lds = launch.shared, launch.shared > 0
        extra.launch_size = launch.num_warps * kernel.wave_size if kernel.wave_size > 0 else None
    elif _looks_like_triton(kernel):
        kernel.more().uses_dynamic_lds = True
        code.problems.append(f"{kernel.symbol} looks like a Triton kernel but has no .json side file, {_UNKNOWN}")


def _looks_like_triton(kernel: Kernel) -> bool:
    """Triton signs nothing, but its kernels have a plain name, a launch bound, no LDS, and scratch pointers last."""
    if kernel.static_lds_bytes != 0 or kernel.symbol.startswith("_Z") or kernel.max_workgroup_size % 32:
        return False
    try:
        args = [arg for arg in decode_args(kernel.args) or () if not arg.hidden]
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return False
    return len(args) > 2 and not any(arg.name for arg in args) and args[-1].kind == "global_buffer"
