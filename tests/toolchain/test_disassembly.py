import re

import pytest

import kernscope as ks
from kernscope.analysis import instructions
from kernscope.analysis.flow import loop_depths
from tests.support import SAMPLES, sample
from tests.support.llvm import run
from tests.support.real import real_files

LOOPS = """__global__ void count(volatile int *x, int n) {
  x[1] = 1;
#pragma nounroll
  for (int i = 0; i < n; i++) {
    x[2] = 2;
#pragma nounroll
    for (int j = 0; j < x[0]; j++)
      x[3] = 3;
  }
}
"""


def objdump_opcodes(lib, kernel, folder):
    (path,) = lib.query(f"code_object == {kernel.code_object}").extract(folder)
    text = run("llvm-objdump-22", f"--disassemble-symbols={kernel.symbol}", path).stdout
    return re.findall(r"^\t([a-z]\w+)", text, re.MULTILINE)


@pytest.mark.llvm
@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_it_is_that_kernels_code_and_no_other(arch, tmp_path):
    lib = ks.example("spills", arch=arch)
    for kernel in lib:
        table = kernel.disassemble()
        assert table["size_bytes"].sum() == kernel.code_bytes
        assert table["opcode"].tolist() == objdump_opcodes(lib, kernel, tmp_path)[: len(table)]
        if not kernel.dynamic_stack:
            assert (table["class"] == "scratch").any() == (kernel.scratch_bytes > 0)


@pytest.mark.llvm
@pytest.mark.real
def test_source_lines_come_from_dwarf():
    table = ks.load(real_files("rocrand"), arch="gfx906").kernel(0).disassemble()
    assert table["line"].notna().all()
    assert table["file"].str.contains("rng").any()


@pytest.mark.llvm
def test_loop_depths_follow_the_source():
    table = ks.compile(LOOPS, "gfx942").kernel().disassemble()
    stores = table[table["opcode"].str.contains("store")]
    assert dict(zip(stores["source"], stores["loop_depth"], strict=True)) == {
        "x[1] = 1;": 0,
        "x[2] = 2;": 1,
        "x[3] = 3;": 2,
    }


def test_a_backward_branch_to_a_cold_block_is_no_loop():
    assert not loop_depths(5, {0: 3, 4: 1}, [0, 2, 4]).any()


@pytest.mark.llvm
def test_the_mix_leaves_out_a_preload_headers_filler():
    options = "-mllvm -amdgpu-kernarg-preload-count=4"
    kernel = ks.compile("__global__ void put(int *x, int n) { *x = n; }", "gfx942", options=options).kernel()
    table = kernel.disassemble()
    assert kernel.code_bytes > 256
    assert table["offset"].max() > 256
    assert len(table) < 16
    assert sum(bar.get_width() for bar in kernel.plot_instructions().patches) == len(table)


@pytest.mark.parametrize(
    ("opcode", "expected"),
    [
        ("v_fma_f32", "VALU"),
        ("s_mul_i32", "SALU"),
        ("v_wmma_f32_16x16x16_f16", "matrix"),
        ("ds_bpermute_b32", "LDS"),
        ("s_load_dwordx2", "global memory"),
        ("scratch_store_b32", "scratch"),
        ("s_wait_loadcnt", "wait"),
        ("s_cbranch_execz", "branch"),
    ],
)
def test_classes(opcode, expected):
    assert instructions.class_of(opcode) == expected


@pytest.mark.parametrize(
    ("name", "words"),
    [("text/llvm22_v6_gfx942.s", "holds no machine code"), ("graphics/r600_rv770.o", "no disassembler")],
)
def test_what_cannot_be_disassembled_says_why(name, words):
    with pytest.raises(ks.KernscopeError, match=words):
        sample(name).kernel(0).disassemble()


@pytest.mark.llvm
def test_a_rebuilt_file_says_to_reload(tmp_path):
    path = tmp_path / "k.hsaco"
    path.write_bytes((SAMPLES / "hsa" / "v5_hip_gfx942.hsaco").read_bytes())
    kernel = ks.load(path).kernel("saxpy")
    path.write_bytes(b"")
    with pytest.raises(ks.FileChangedError, match="load it again"):
        kernel.disassemble()
