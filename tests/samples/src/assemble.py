"""Write the containers that the installed tools cannot.

assemble.py ccob VERSION zlib|zlib-stored|zstd BUNDLE OUTPUT
assemble.py bundle OUTPUT ENTRY_ID=FILE...
assemble.py offload-v2 OUTPUT ARCH=HSACO...
assemble.py kpack none|zstd-per-kernel OUTPUT KEY=ARCH=HSACO...
assemble.py kpack-ref NAME SEARCH_PATH OUTPUT
"""

import hashlib
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import msgpack


def zstd(path):
    return subprocess.check_output(["zstd", "-q", "-c", path])


def ccob(version, method, bundle, output):
    plain = Path(bundle).read_bytes()
    body = zstd(bundle) if method == "zstd" else zlib.compress(plain, 6 if method == "zlib" else 0)
    sizes = {
        "1": struct.pack("<I", len(plain)),
        "2": struct.pack("<II", 24 + len(body), len(plain)),
        "3": struct.pack("<QQ", 32 + len(body), len(plain)),
    }[version]
    start = b"CCOB" + struct.pack("<HH", int(version), method == "zstd")
    Path(output).write_bytes(start + sizes + hashlib.md5(plain).digest()[:8] + body)


def bundle(output, *members):
    members = [member.split("=") for member in members]
    start = 32 + sum(24 + len(name) for name, _ in members)
    table, body = b"", b""
    for name, path in members:
        data = Path(path).read_bytes()
        table += struct.pack("<3Q", start + len(body), len(data), len(name)) + name.encode()
        body += data
    Path(output).write_bytes(b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(members)) + table + body)


def offload_v2(output, *members):
    strings_at = 32 + 40 * len(members)
    heap_at = strings_at + 48 * len(members)
    entries, strings, heap = b"", b"", bytearray()

    def store(data):
        at = heap_at + len(heap)
        heap.extend(data + bytes(8 - len(data) % 8))
        return at

    for arch, path in (member.split("=") for member in members):
        image = Path(path).read_bytes()
        entries += struct.pack("<HHI4Q", 1, 4, 0, strings_at + len(strings), 2, store(image), len(image))
        for key, value in ((b"triple", b"amdgcn-amd-amdhsa"), (b"arch", arch.encode())):
            strings += struct.pack("<3Q", store(key), store(value), len(value))
    header = b"\x10\xff\x10\xad" + struct.pack("<I3Q", 2, heap_at + len(heap), 32, len(members))
    Path(output).write_bytes(header + entries + strings + heap)


def kpack(scheme, output, *members):
    members = [member.split("=") for member in members]
    index = {}
    for ordinal, (key, arch, path) in enumerate(members):
        size = Path(path).stat().st_size
        index.setdefault(key, {})[arch] = {"type": "hsaco", "ordinal": ordinal, "original_size": size}
    arches = sorted({arch for _, arch, _ in members})
    table = {
        "format_version": 1,
        "group_name": "demo",
        "gfx_arch_family": arches[0],
        "gfx_arches": arches,
        "toc": index,
        "compression_scheme": scheme,
    }
    if scheme == "none":
        body, table["blobs"] = b"", []
        for *_, path in members:
            data = Path(path).read_bytes()
            table["blobs"].append({"offset": 64 + len(body), "size": len(data)})
            body += data
    else:
        frames = [zstd(path) for *_, path in members]
        body = struct.pack("<I", len(frames)) + b"".join(struct.pack("<I", len(f)) + f for f in frames)
        table.update(zstd_offset=64, zstd_size=len(body))
    header = b"KPAK" + struct.pack("<IQ", 1, 64 + len(body))
    Path(output).write_bytes(header.ljust(64, b"\0") + body + msgpack.packb(table))


def kpack_ref(name, search_path, output):
    Path(output).write_bytes(msgpack.packb({"kpack_search_paths": [search_path], "kernel_name": name}))


WRITERS = {"ccob": ccob, "bundle": bundle, "offload-v2": offload_v2, "kpack": kpack, "kpack-ref": kpack_ref}
WRITERS[sys.argv[1]](*sys.argv[2:])
