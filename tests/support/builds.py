"""Small builds to compare: as assembly, as a Triton cache, or as a bare table."""

import json
import shutil

import pandas as pd

import kernscope as ks
from tests.support import ROOT, SAMPLES

EXAMPLES = ROOT / "kernscope" / "data" / "examples"
# Names that HTML, Markdown, matplotlib, a terminal, a spreadsheet or pandas would act on.
AWKWARD_NAMES = [
    "<img src=x onerror=document.title='ran'>",
    "![a][b] @someone #1 | *b* `c`",
    r"$\nosuch{x}$",
    "red\x1b[31m\nline",
    "=1+1",
    "@A1",
    "-2",
    "NA",
    "nan",
    "null",
]
_METADATA = {
    "vgprs": (".vgpr_count", 32),
    "sgprs": (".sgpr_count", 24),
    "vgpr_spills": (".vgpr_spill_count", 0),
    "sgpr_spills": (".sgpr_spill_count", 0),
    "scratch_bytes": (".private_segment_fixed_size", 0),
    "lds_bytes": (".group_segment_fixed_size", 0),
    "max_workgroup_size": (".max_flat_workgroup_size", 256),
    "wave_size": (".wavefront_size", 64),
    "dynamic_stack": (".uses_dynamic_stack", False),
}
_USUAL = {"target": "gfx942", "occupancy": 8, "max_occupancy": 8, "workgroup_size": 256, "file": "a.so"}


def assembly(kernels, target="gfx942"):
    """Return assembly for {symbol: figures}. The figure `args` is their sizes, and None leaves a figure out."""
    entries = []
    for symbol, figures in kernels.items():
        sizes = figures.get("args", [8])
        args = [{".offset": sum(sizes[:i]), ".size": size, ".value_kind": "by_value"} for i, size in enumerate(sizes)]
        entry = {key: figures.get(name, usual) for name, (key, usual) in _METADATA.items()}
        entry |= {".name": symbol, ".symbol": f"{symbol}.kd", ".args": args}
        entry |= {".kernarg_segment_size": sum(sizes), ".kernarg_segment_align": 8}
        entries.append({key: value for key, value in entry.items() if value is not None})
    triple = f"amdgcn-amd-amdhsa--{target}"
    listed = "".join(f"  - {json.dumps(entry)}\n" for entry in entries)
    metadata = f"---\namdhsa.kernels:\n{listed}amdhsa.target: '{triple}'\namdhsa.version: [1, 2]\n...\n"
    return f'\t.amdgcn_target "{triple}"\n\t.amdgpu_metadata\n{metadata}\t.end_amdgpu_metadata\n'


def library(kernels, target="gfx942"):
    return ks.load(assembly(kernels, target))


def awkward(**figures):
    return library(dict.fromkeys(AWKWARD_NAMES, figures))


def table(*rows):
    """Return a kernels table from dicts of a symbol and whatever is unusual."""
    usual = {name: value for name, (_, value) in _METADATA.items()} | _USUAL | {"symbol": "k", "code_object": 0}
    return pd.DataFrame([usual | row for row in rows])


def triton_build(folder, *, spills=0, **side_file):
    """Put the sample's gfx942 matmul into a hash folder, with other spills and another launch."""
    shutil.copytree(next((SAMPLES / "triton").glob("HBWA*")), folder, ignore=shutil.ignore_patterns("*.amdgcn"))
    code, side = folder / "matmul.hsaco", folder / "matmul.json"
    key = b".vgpr_spill_count"  # in MessagePack, a count below 128 is the one byte after its key
    code.write_bytes(code.read_bytes().replace(key + b"\0", key + bytes([spills])))
    side.write_text(json.dumps(json.loads(side.read_text()) | side_file))


def both_compilers(name):
    return ks.example(name, compiler="clang-19"), ks.example(name)
