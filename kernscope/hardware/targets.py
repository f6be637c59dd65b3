"""Target IDs such as `gfx90a:xnack+`: as people type them, and as ELF headers encode them (LLVM's AMDGPUUsage)."""

import re
from functools import cache
from typing import NamedTuple

from kernscope.errors import UsageError, suggestion
from kernscope.hardware.processors import PROCESSORS, Processor
from kernscope.hardware.products import PRODUCTS, find_product

SPIRV = "amdgcnspirv"
_R600 = "r600 r630 rs880 rv670 rv710 rv730 rv770 cedar cypress juniper redwood sumo barts caicos cayman turks"
_AMDGCN = """
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950
    1310 9-generic 10-1-generic 10-3-generic 11-generic 1152 - 1154
    1153 12-generic 1251 12-5-generic 1172 1170 1171 9-4-generic
"""
# EF_AMDGPU_MACH. These have a name whether or not `PROCESSORS` has their figures.
MACHINES = dict(enumerate(_R600.split(), 1)) | {
    number: f"gfx{name}" for number, name in enumerate(_AMDGCN.split(), 0x20) if name != "-"
}
_IN_TEXT = re.compile(r"(gfx\d+(?:-\d+)?-generic|gfx[0-9a-f]{3,4})((?::\w+[+-]|\+[\w-]+)*)")


class Target(NamedTuple):
    """A processor's name, and the features that are pinned, such as ("xnack+",)."""

    arch: str
    features: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ":".join((self.arch, *self.features))

    def admits(self, other: "Target") -> bool:
        """Tell whether `other` is for this processor and pins no feature the opposite way."""
        opposite = {name[:-1] + ("-" if name[-1] == "+" else "+") for name in self.features}
        return self.arch == other.arch and opposite.isdisjoint(other.features)


@cache
def from_flags(flags: int, version: int | None) -> Target:
    """Decode `e_flags`, for an HSA code object version or, with None, for another ABI."""
    arch = MACHINES.get(flags & 0xFF, f"unknown-{flags & 0xFF:#04x}")
    if version is None or version < 4:  # one bit each, which is set for "any" too: only "off" is certain
        offered = PROCESSORS[arch].features if arch in PROCESSORS and version else ()
        bits = {"sramecc": 0x200, "xnack": 0x100}
        return Target(arch, tuple(f"{name}{'+' if flags & bits[name] else '-'}" for name in offered))
    settings = (("sramecc", flags >> 10 & 3), ("xnack", flags >> 8 & 3))  # unsupported, any, off, on
    return Target(arch, tuple(f"{name}{'-+'[setting - 2]}" for name, setting in settings if setting >= 2))


@cache
def split(name: str) -> Target:
    """Undo `str(target)`, for a value of the `target` column."""
    arch, *features = name.split(":")
    return Target(arch, tuple(features))


def from_text(text: str) -> Target | None:
    """Find the target in a triple such as `amdgcn-amd-amdhsa--gfx90a:xnack+`, or V3's `…gfx906+xnack+sram-ecc`."""
    found = _IN_TEXT.search(text)
    if found is None:
        return None
    features = re.findall(r":(\w+[+-])", found[2])
    features += [f"{name.replace('-', '')}+" for name in re.findall(r"\+([\w-]+)", found[2])]
    return Target(found[1], tuple(sorted(features)))


def parse(name: str) -> Target:
    """Read a processor, a target ID or a product's name, as a user types it."""
    if not isinstance(name, str):
        raise UsageError(f"Name a GPU with a string such as 'gfx942' or 'MI300X', not {name!r}.")
    arch, *features = name.strip().lower().removeprefix("amdgcn-amd-amdhsa--").split(":")  # as rocminfo prints it
    if product := find_product(arch):
        arch = product.processor
    if arch not in MACHINES.values() and arch != SPIRV and not re.fullmatch("unknown-0x[0-9a-f]{2}", arch):
        known = [*PROCESSORS, *(product.name for product in PRODUCTS)]
        raise UsageError(f"Unknown GPU {name!r}.{suggestion(arch, known)} kernscope.processors() lists them all.")
    for feature in features:
        if not re.fullmatch("(sramecc|xnack)[+-]", feature):
            raise UsageError(
                f"Unknown feature {feature!r} in {name!r}: there are xnack+, xnack-, sramecc+ and sramecc-."
            )
    if len({feature[:-1] for feature in features}) < len(features):
        raise UsageError(f"{name!r} sets a feature twice.")
    return Target(arch, tuple(sorted(features)))


def find_processor(name: str) -> Processor:
    """Return the figures of a processor, a target ID or a product."""
    arch = parse(name).arch
    if arch not in PROCESSORS:
        raise UsageError(f"kernscope has no occupancy figures for {arch}. kernscope.processors() lists those it has.")
    return PROCESSORS[arch]
