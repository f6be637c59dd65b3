"""Keep one copy of each build where a compiler leaves several: in Triton's cache, and after `--save-temps`.

Files count as one build only if their names tie them together and their kernels agree, or if their bytes are equal.
"""

import os
import re
from collections import defaultdict

from msgspec.structs import replace

from kernscope.analysis.code_objects import Found
from kernscope.containers import triton
from kernscope.containers.walk import READ_ERRORS
from kernscope.errors import FileChangedError
from kernscope.formats.records import Kernel, decode_args
from kernscope.hardware.targets import Target

# A stage of clang's build for one target, such as x-hip-amdgcn-amd-amdhsa-gfx942.s or x.amdgcn.gfx942.img.lto.o.
_STAGE = re.compile(
    r"(.*)(?:-amdgcn-amd-amdhsa-gfx[^./]*\.(?:s|o|out)|\.amdgcn\.gfx[^./]*\.img(?:\.lto(?:\.\d+)?\.[os])?)", re.S
)
_BEST_FIRST = ("linked", "relocatable", "assembly")
_COMPARED = ("vgprs", "sgprs", "vgpr_spills", "sgpr_spills", "scratch_bytes", "static_lds_bytes", "kernarg_bytes")


def without_repeats(found: list[Found]) -> list[Found]:
    """Return the code objects, less those that repeat another."""
    stages: dict[tuple[str, Target | None], list[Found]] = defaultdict(list)
    for item in found:
        if item.code.format not in _BEST_FIRST or item.place.bundle:
            continue
        name = os.path.join(item.source.path, *item.place.names) if item.place.route else item.source.path
        if name.endswith(triton.SUFFIXES):
            stages[os.path.splitext(name)[0], None].append(item)
        elif "amdgcn" in name and (stage := _STAGE.fullmatch(name)):
            stages[stage[1], item.code.target].append(item)
    dropped, kept = set(), []
    for (stem, target), items in stages.items():
        builds: list[Found] = []
        for item in sorted(items, key=lambda item: _BEST_FIRST.index(item.code.format)):
            if any(_absorb(build, item) for build in builds if build.code.format != item.code.format):
                dropped.add(id(item))
            else:
                builds.append(item)
        if target:  # its targets are alternatives, as in the bundle that they go into
            builds[0].place = replace(builds[0].place, bundle=((), os.path.basename(stem)))
            kept.append(builds[0])
    if kept:
        dropped |= _copies(found, kept)
    return [item for item in found if id(item) not in dropped] if dropped else found


def _absorb(best: Found, other: Found) -> bool:
    """If `best` has all its kernels (a link may join several parts), move over what only assembly says."""
    own, theirs = ({kernel.symbol: kernel for kernel in item.code.kernels} for item in (best, other))
    if best.code.target != other.code.target or not own.keys() >= theirs.keys():
        return False
    is_assembly = other.code.format == "assembly"
    if not all(_agree(own[symbol], theirs[symbol], is_assembly) for symbol in theirs):
        return False
    if is_assembly:
        for symbol, kernel in theirs.items():
            extra = own[symbol].more()
            extra.reported_occupancy, extra.memory_bound = kernel.more().reported_occupancy, kernel.more().memory_bound
        described = {function.symbol: function for function in other.code.functions}
        for index, function in enumerate(best.code.functions):
            best.code.functions[index] = described.get(function.symbol, function)
            best.code.functions[index].code_bytes = function.code_bytes
    return True


def _agree(one: Kernel, other: Kernel, is_assembly: bool) -> bool:
    try:
        return (
            all(getattr(one, name) == getattr(other, name) for name in (*_COMPARED, "max_workgroup_size"))
            and decode_args(one.args) == decode_args(other.args)
            and (is_assembly or one.code_bytes == other.code_bytes)  # assembly has only an estimate
        )
    except READ_ERRORS:
        return False


def _copies(found: list[Found], kept: list[Found]) -> set[int]:
    """Find the kept objects again in their folder's bundles and host files, and the bitcode that they came from."""
    own = set(map(id, kept))
    alike: dict[tuple[str, Target | None, int | str], list[Found]] = defaultdict(list)
    for item in kept:
        folder, name = os.path.split(item.source.path)
        alike[folder, item.code.target, item.size].append(item)
        alike[folder, item.code.target, _source_stem(name)].append(item)
    copies = set()
    for item in found:
        folder, name = os.path.split(item.source.path)
        if item.code.format == "bitcode":
            is_copy = (folder, item.code.target, _source_stem(name)) in alike
        else:
            others = () if id(item) in own else alike.get((folder, item.code.target, item.size), ())
            is_copy = any(_equal(item, other) for other in others)
        if is_copy:
            copies.add(id(item))
    return copies


def _source_stem(name: str) -> str:
    return os.path.splitext(name.partition("-hip-")[0])[0]


def _equal(one: Found, other: Found) -> bool:
    try:
        return one.read() == other.read()
    except (FileChangedError, *READ_ERRORS):
        return False
