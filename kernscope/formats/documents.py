"""Metadata in YAML, as assembly files and llvm-readelf have it, and the target that a text names."""

from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from kernscope.errors import FormatError
from kernscope.formats import hsa, hsa_v2, pal
from kernscope.formats.records import CodeObject
from kernscope.hardware import targets
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import Target

_VERSIONS = {"['1', '0']": 3, "['1', '1']": 4}  # 1.2 stands for both V5 and V6


def add(code: CodeObject, document: Any, functions: Collection[str] = ()) -> None:
    """Add the kernels of one document, whatever its ABI."""
    keys = document if isinstance(document, dict) else {}
    if "amdpal.pipelines" in keys:
        code.abi = "pal"
        pal.add_document(code, document, functions)
    elif "amdhsa.kernels" in keys:
        code.abi = "hsa"
        code.version = code.version or _VERSIONS.get(str(document.get("amdhsa.version")))
        code.kernels += hsa.decode_metadata(msgspec.msgpack.encode(document))
        if isinstance(named := document.get("amdhsa.target"), str):
            code.target = code.target or targets.from_text(named)
    elif "Version" in keys:
        code.abi, code.version = "hsa", 2
        code.kernels += hsa_v2.decode_metadata(document)
    else:
        raise FormatError("the metadata lists neither kernels nor pipelines")


def pin_features(code: CodeObject) -> None:
    """Before V4, a target names only the features that are on."""
    if code.target and code.target.features and code.version == 3 and code.target.arch in PROCESSORS:
        offered, named = PROCESSORS[code.target.arch].features, code.target.features
        code.target = Target(code.target.arch, tuple(f + ("+" if f"{f}+" in named else "-") for f in offered))


def supplied(wanted: Sequence[Target]) -> Target | None:
    """Return the target for a text that names none: the one that `arch=` asks for, if it is only one."""
    return wanted[0] if len({target.arch for target in wanted}) == 1 else None
