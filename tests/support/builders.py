"""Tiny containers, valid or not, around the samples' code objects."""

import io
import struct
import zipfile

import zstandard

from tests.support import SAMPLES

OBJECT = (SAMPLES / "hsa" / "v5_hip_gfx942.hsaco").read_bytes()  # four kernels


def bundle(*images, target="gfx942"):
    name = f"hipv4-amdgcn-amd-amdhsa--{target}".encode()
    at, head = 32 + len(images) * (24 + len(name)), b""
    for image in images:
        head += struct.pack("<3Q", at, len(image), len(name)) + name
        at += len(image)
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(images)) + head + b"".join(images)


def compressed(plain, claimed=None, stream=None):
    stream = stream or zstandard.compress(plain)
    return b"CCOB" + struct.pack("<HHQQ8x", 3, 1, 32 + len(stream), claimed or len(plain)) + stream


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def patched(data, old, new):
    assert old in data and len(old) == len(new)
    return data.replace(old, new, 1)


def assembly(*kernels, before=""):
    """Return assembly with a metadata entry for each dict of keys."""
    usual = {"vgpr_count": 4, "sgpr_count": 8, "wavefront_size": 64, "kernarg_segment_size": 0}
    entries = ["  - " + "\n    ".join(f".{k}: {v}" for k, v in (usual | kernel).items()) for kernel in kernels]
    lines = ['.amdgcn_target "amdgcn-amd-amdhsa--gfx942"', before, ".amdgpu_metadata", "---", "amdhsa.kernels:"]
    return "\n".join([*lines, *entries, "...", ".end_amdgpu_metadata", ""])
