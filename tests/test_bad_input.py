"""Damaged input, and input that is built to exhaust time or memory."""

import struct
import sys

import pytest
import zstandard

from tests.support import SAMPLES, fuzzing
from tests.support.builders import OBJECT, assembly, bundle, compressed, patched, zipped
from tests.support.llvm import run


@pytest.mark.parametrize("folder", [*fuzzing.FOLDERS, "wheel", "handwritten"])
def test_mutants_end_in_rows_problems_or_our_error(folder):
    names = [name for name in fuzzing.INPUTS if name.startswith(folder)]
    loaded = [fuzzing.try_case(name, seed) for name in names for seed in range(max(12, 60 // len(names)))]
    assert any(loaded) and not all(loaded)  # the mutations bite, and not too hard


def nested(depth):
    data = OBJECT
    for _ in range(depth):
        data = zipped({"inner": data})
    return data


def zeros(size):
    packer = zstandard.ZstdCompressor().compressobj()
    return b"".join([*(packer.compress(bytes(1 << 24)) for _ in range(size >> 24)), packer.flush()])


def overlapping(depth):
    """Each level lists the one below it 4,000 times."""
    data = bundle(OBJECT)
    for _ in range(depth):
        entry = struct.pack("<3Q", 32 + 4000 * 27, len(data), 3) + b"amd"
        data = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 4000) + entry * 4000 + data
    return data


ALIASES = "a: &a [x, x]\n" + "".join(f"{chr(98 + i)}: &{chr(98 + i)} [{f'*{chr(97 + i)}, ' * 9}x]\n" for i in range(20))
SYMBOLIC = (SAMPLES / "text/llvm22_symbolic_gfx90a.s").read_text()
HOSTILE = {
    "nesting": (lambda: nested(30), "containers within containers: 9 is past the limit"),
    "claimed size": (lambda: compressed(b"x", claimed=1 << 50), "past the limit"),
    "bomb": (lambda: compressed(b"", claimed=1 << 30, stream=zeros(1 << 30)), "past the limit"),
    "lying bomb": (lambda: compressed(b"", claimed=4096, stream=zeros(1 << 30)), "does not unpack to the 4,096 bytes"),
    "bundle entries": (lambda: b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 1 << 60), "past the limit"),
    "overlapping entries": (lambda: overlapping(4), "past the limit"),
    "sections": (lambda: OBJECT[:60] + b"\xff\xff" + OBJECT[62:], "the section table needs"),
    "kernels": (
        lambda: patched(OBJECT, b"kernels\x94\xde\x00\x10\xab", b"kernels\xdd\xff\xff\xff\xff"),
        "damaged metadata",
    ),
    "kernarg size": (lambda: assembly({"symbol": "k", "kernarg_segment_size": 1 << 31}).encode(), "<= 1048576"),
    "yaml aliases": (lambda: assembly().replace("amdhsa.kernels:", f"{ALIASES}amdhsa.kernels: *u").encode(), "alias"),
    "yaml depth": (lambda: assembly({"symbol": "[" * 200_000}).encode(), "YAML"),
    "own symbol": (
        lambda: SYMBOLIC.replace("max(41, amdgpu.max_num_vgpr)", "indirect.num_vgpr+1").encode(),
        "1 kernel",
    ),
    "open remarks": (lambda: b"a.hip:1:1: remark: Function Name: f\na.hip:1:1: remark: SGPRs: 1\n" * 20_000, "20,000"),
}
CAPPED = """
import resource, sys, warnings
import kernscope as ks
ks.example()
with open("/proc/self/statm") as sizes:
    room = int(sizes.read().split()[0]) * resource.getpagesize() + (400 << 20)
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
warnings.simplefilter("ignore")
try:
    lib = ks.load(sys.argv[1])
    print(lib.summary().title, *lib.problems["message"][:9])
except ks.KernscopeError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", HOSTILE)
def test_refusals_come_under_a_cap_on_memory_and_time(name, tmp_path):
    build, words = HOSTILE[name]
    (tmp_path / "hostile").write_bytes(build())
    answer = run(sys.executable, "-c", CAPPED, tmp_path / "hostile").stdout
    assert words in answer and "hostile" in answer
