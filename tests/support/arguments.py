"""Kernels with chosen arguments: declared in assembly metadata, which needs no tool, or compiled by clang."""

import functools
import json
import subprocess

import numpy as np

import kernscope as ks
from tests.support import SAMPLES, load_quietly

POINTER = "global_buffer"
FOLDERS = ("hsa", "graphics", "text", "triton")


@functools.cache
def _examples():
    return ks.example("kernargs")


def example(name):
    return _examples().kernel(name, arch="gfx942")


@functools.cache
def every_sample():
    return list(load_quietly([SAMPLES / folder for folder in FOLDERS]))


def arg(offset, size, kind="by_value", name=None, type_name=None):
    fields = {".offset": offset, ".size": size, ".value_kind": kind, ".name": name, ".type_name": type_name}
    return {key: value for key, value in fields.items() if value is not None}


def declared(args, size=None, symbol="k", align=8):
    """Return a kernel whose metadata lists these arguments."""
    size = max((each[".offset"] + each[".size"] for each in args), default=0) if size is None else size
    kernel = {".name": symbol, ".symbol": f"{symbol}.kd", ".args": args, ".wavefront_size": 64}
    kernel |= {".kernarg_segment_size": size, ".kernarg_segment_align": align, ".vgpr_count": 4, ".sgpr_count": 8}
    metadata = json.dumps({"amdhsa.version": [1, 2], "amdhsa.kernels": [kernel]})
    text = '\t.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
    text += f"\t.amdgpu_metadata\n---\n{metadata}\n...\n\t.end_amdgpu_metadata\n"
    return load_quietly(text.encode()).kernel()


def build(source, folder, *flags, clang="clang-22"):
    """Return the path of a linked code object."""
    command = [clang, "-x", "hip", "-nogpuinc", "-nogpulib", "--cuda-device-only", "--offload-arch=gfx942", "-O1", "-w"]
    command += ["-include", SAMPLES / "src" / "hip_shim.h", "--no-gpu-bundle-output", "-std=c++20", *flags]
    number = len(list(folder.glob("*.hip")))
    (folder / f"{number}.hip").write_text(source)
    subprocess.run([*command, folder / f"{number}.hip", "-o", folder / f"{number}.out"], check=True)
    return folder / f"{number}.out"


def complaints(source, language):
    """Return clang's complaints about host code: none, if it is clean."""
    standard = {"c": "c11", "c++": "c++11"}[language]
    command = ["clang-22", "-x", language, f"-std={standard}", "-ffreestanding", "-fsyntax-only", "-Wall", "-pedantic"]
    done = subprocess.run([*command, "-"], input=source, text=True, capture_output=True)
    return done.stderr or ("" if done.returncode == 0 else "clang failed")


def assert_covers(kernel, members=False):
    layout = kernel.layout(members=members)
    assert (layout["size"] > 0).all()
    assert layout["offset"].tolist() == (layout["size"].cumsum() - layout["size"]).tolist()
    assert layout["size"].sum() == kernel.kernarg_bytes


def with_a_field_moved(dtype, index):
    """Yield the dtype with one field shifted by four bytes, and with it swapped for the next."""
    names = list(dtype.names)
    formats, offsets = ([dtype.fields[name][part] for name in names] for part in (0, 1))
    shifted = [offset + 4 * (position >= index) for position, offset in enumerate(offsets)]
    yield np.dtype({"names": names, "formats": formats, "offsets": shifted, "itemsize": dtype.itemsize + 4})
    if index + 1 < len(names):
        offsets[index : index + 2] = offsets[index] + formats[index + 1].itemsize, offsets[index]
        yield np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": dtype.itemsize})


def assert_checks_its_own_struct(kernel, fields=None):
    """It must pass, and fail with any one of `fields` moved: by default, all of them."""
    for hidden in (False, True):
        for own in (kernel.ctypes_struct(hidden=hidden), kernel.numpy_dtype(hidden=hidden)):
            report = kernel.check_args(own)
            assert report.ok, report
    dtype = kernel.numpy_dtype()
    count = len(dtype.names)
    for index in {index % count for index in fields or range(count)} if count else ():
        for moved in with_a_field_moved(dtype, index):
            assert not kernel.check_args(moved).ok, (kernel.symbol, moved)
