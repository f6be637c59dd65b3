import re
import shutil
from pathlib import Path

import pytest

import kernscope as ks
from tests.support import ROOT
from tests.support.llvm import SOURCES, run

TEXTBOOK = sorted((ROOT / "tests" / "toolchain" / "textbook").iterdir())
TILE = """#include <hip/hip_runtime.h>
#define TILE 4
__global__ void __launch_bounds__(128) reverse(float *x) {
  __shared__ float tile[TILE * 64];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[TILE * 64 - 1 - threadIdx.x];
}
"""
IR = "define amdgpu_kernel void @one(ptr addrspace(1) %out) {\n  store i32 1, ptr addrspace(1) %out\n  ret void\n}\n"


@pytest.fixture(autouse=True)
def clang_22(monkeypatch):
    monkeypatch.setenv("KERNSCOPE_CLANG", "clang-22")


@pytest.mark.llvm
@pytest.mark.parametrize("path", TEXTBOOK, ids=lambda path: path.name)
@pytest.mark.parametrize("clang", ["clang-22", pytest.param("clang-19", marks=pytest.mark.clang19)])
def test_textbook_kernels_compile_as_written(path, clang, monkeypatch):
    monkeypatch.setenv("KERNSCOPE_CLANG", clang)
    lib = ks.compile(path, ["MI300X", "gfx1100"])
    declared = len(re.findall(r"__global__|^(?:__)?kernel\b", path.read_text(), re.MULTILINE))
    assert lib.kernels.groupby("arch", observed=True)["base_name"].nunique().tolist() == [declared, declared]
    assert lib.kernels["occupancy"].notna().all()
    assert lib.used_stand_in
    assert "stand-in header" in lib.summary()


@pytest.mark.llvm
def test_the_figures_are_those_of_the_source():
    k = ks.compile(TILE, "gfx90a:xnack+").kernel()
    assert (k.name, k.target, k.lds_bytes, k.max_workgroup_size) == ("reverse", "gfx90a:xnack+", 1024, 128)
    assert ks.compile(TILE, "gfx1100", options="-mwavefrontsize64", defines={"TILE": 8}).kernel().row[
        ["wave_size", "lds_bytes"]
    ].tolist() == [64, 2048]


@pytest.mark.llvm
def test_ir_gives_what_llc_prints():
    printed = run("llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-O3", input=IR).stdout
    lib = ks.compile(IR, "gfx1201")
    assert lib.kernel().vgprs == int(re.search(r"; NumVgprs: (\d+)", printed)[1])
    assert not lib.used_stand_in


@pytest.mark.llvm
def test_assembly_is_built_for_the_target_that_it_names():
    text = (SOURCES.parent / "text" / "llvm22_v6_gfx942.s").read_text()
    columns = ["symbol", "target", "vgprs", "sgprs", "occupancy"]
    assert ks.compile(text).kernels[columns].equals(ks.load(text).kernels[columns])
    with pytest.raises(ks.UsageError, match="says that it is for gfx942"):
        ks.compile(text, "gfx1100")


@pytest.mark.llvm
def test_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "a b.hip").write_text(TILE, encoding="utf-8-sig", newline="\r\n")
    assert ks.compile(tmp_path / "a b.hip", defines={"TILE": 2}).kernel().lds_bytes == 512


@pytest.mark.llvm
def test_errors_and_warnings_have_the_users_line_numbers():
    with pytest.raises(ks.CompileError, match=r"source\.hip:6:3: error: use of undeclared identifier 'wait'"):
        ks.compile(TILE.replace("__syncthreads", "wait"), defines={"TILE": 2})
    assert "source.hip:6:" in ks.compile(TILE.replace("__syncthreads();", "*x == 1;")).summary()


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        ("template <int N> __global__ void never() {}", ks.NoCodeError, "instantiates"),
        ("__device__ int away(); __global__ void k(int *x) { *x = away(); }", ks.CompileError, "undefined"),
        ("#include <rocwmma/rocwmma.hpp>\n", ks.CompileError, "stand-in header"),
        ("missing.hip", ks.UsageError, "Cannot read missing.hip"),
    ],
)
def test_what_gives_no_kernel_says_why(source, error, words):
    with pytest.raises(error, match=words):
        ks.compile(source)


def test_without_clang_the_error_says_how_to_get_one(monkeypatch):
    monkeypatch.delenv("KERNSCOPE_CLANG")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(ks.ToolError, match=r"there is none.*conda install.*KERNSCOPE_CLANG"):
        ks.compile(TILE)


@pytest.mark.llvm
@pytest.mark.clang19
def test_a_clang_that_is_too_old_for_the_gpu_is_passed_over(monkeypatch, tmp_path):
    for name, real in (("clang", "clang-19"), ("clang-22", "clang-22")):
        (tmp_path / name).symlink_to(shutil.which(real))
    monkeypatch.delenv("KERNSCOPE_CLANG")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [Path(ks.compile(IR, gpu).compiler).name for gpu in ("gfx942", "gfx950")] == ["clang", "clang-22"]


@pytest.mark.llvm
def test_a_sweep_has_a_row_for_each_combination_and_draws_them():
    lib = ks.sweep(TILE.replace("float", "REAL"), "gfx942", TILE=[8, 64, 16], REAL=["float", "double"])
    rows = lib.kernels
    assert len(rows) == 6
    assert rows["lds_bytes"].tolist() == (rows["TILE"] * 64 * rows["REAL"].map({"float": 4, "double": 8})).tolist()
    _, _, lds, occupancy = lib.plot_sweep("TILE")
    assert [line.get_ydata().tolist() for line in lds.lines] == [[2, 4, 16], [4, 8, 32]]
    assert [line.get_ydata().tolist() for line in occupancy.lines] == [[8, 8, 2], [8, 4, 1]]


@pytest.mark.llvm
def test_a_combination_that_fails_costs_no_other():
    with pytest.warns(ks.KernscopeWarning, match="1 of 2 builds failed"):
        lib = ks.sweep(TILE, "gfx942", TILE=[8, 4096])
    assert lib.kernels["TILE"].tolist() == [8]
    assert "local memory" in lib.problems["message"][0]


@pytest.mark.parametrize(
    ("macros", "words"), [({}, "Name a macro"), ({"TYLE": [1]}, "never uses"), ({"TILE": []}, "no values")]
)
def test_a_sweep_that_could_show_nothing_is_refused(macros, words):
    with pytest.raises(ks.UsageError, match=words):
        ks.sweep(TILE, **macros)
