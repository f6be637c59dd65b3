"""Triton's caches and `--save-temps` folders: side files, and one row for one build."""

import json
import os
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly
from tests.support.builders import assembly, zipped
from tests.support.llvm import HIP, SOURCES, device, run

MATMUL = next(SAMPLES.glob("triton/HBWA*")) / "matmul.hsaco"  # gfx942, 4 warps, 2,048 bytes of LDS


def test_side_file_gives_lds_and_workgroup_size():
    k = ks.load(MATMUL).kernel()
    assert (k.static_lds_bytes, k.dynamic_lds_bytes, k.workgroup_size, k.workgroup_size_source) == (
        0,
        2048,
        256,
        "launch",
    )


def test_dynamic_lds_limits_what_the_assembly_calls_three_waves(tmp_path):
    (tmp_path / "k.amdgcn").write_text(assembly({"symbol": "k.kd", "vgpr_count": 168, "group_segment_fixed_size": 0}))
    (tmp_path / "k.json").write_text(json.dumps({"name": "k", "shared": 32768, "num_warps": 4}))
    k = ks.load(tmp_path).kernel()
    assert (k.occupancy, k.limiter, k.compiler_occupancy) == (2, "lds", 3)


def test_warps_have_the_kernels_wave_size():
    k = ks.load(SAMPLES / "triton", arch="gfx1100").kernel()
    assert k.workgroup_size == 64
    assert k.launch(workgroup_size=128).occupancy == 0


@pytest.mark.parametrize(
    "side", [None, "", '{"num_warps": 4, "shared": 20', '{"num_warps": 4, "shared": 0, "name": "x"}']
)
def test_without_a_usable_side_file_dynamic_lds_is_said_to_be_unknown(side, tmp_path):
    shutil.copy(MATMUL, tmp_path)
    if side is not None:
        (tmp_path / "matmul.json").write_text(side)
    lib = load_quietly(tmp_path)
    assert lib.kernel().dynamic_lds_bytes is pd.NA
    assert "dynamic LDS is unknown" in lib.problems["message"][0]


@pytest.mark.llvm
def test_a_lone_hip_kernel_is_not_taken_for_tritons(tmp_path):
    (tmp_path / "add.hip").write_text(
        'extern "C" __attribute__((global)) void add(int n, int *x, int *y) { *y = x[n]; }'
    )
    device(tmp_path / "add.hip", "gfx942", tmp_path / "add.hsaco")
    assert ks.load(tmp_path / "add.hsaco").problems.empty


def test_a_zipped_cache_gives_the_same_rows():
    files = sorted(SAMPLES.glob("triton/*/*"))
    packed = ks.load(zipped({f"{path.parent.name}/{path.name}": path.read_bytes() for path in files}))
    assert packed.kernels.drop(columns="file").equals(ks.load(SAMPLES / "triton").kernels.drop(columns="file"))


def test_compiled_kernel():
    metadata = SimpleNamespace(name="matmul", shared=2048, num_warps=4)
    k = ks.load(SimpleNamespace(asm={"hsaco": MATMUL.read_bytes()}, metadata=metadata)).kernel()
    assert (k.lds_bytes, k.workgroup_size) == (2048, 256)


def test_usual_places(tmp_path, monkeypatch):
    monkeypatch.delenv("TRITON_CACHE_DIR", raising=False)
    monkeypatch.setenv("TRITON_HOME", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    with pytest.raises(ks.NoCodeError, match="no Triton cache"):
        ks.triton_cache()
    shutil.copytree(SAMPLES / "triton", tmp_path / ".triton/cache")
    shutil.copytree(MATMUL.parent, tmp_path / "inductor/triton/0/HASH")
    assert len(ks.triton_cache()) == 4
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "inductor"))
    assert len(ks.triton_cache()) == 1


@pytest.mark.triton
def test_a_real_cache_and_real_compiled_kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    run(
        os.environ["KERNSCOPE_TRITON_PYTHON"],
        SOURCES.parent.parent / "support/triton_jobs.py",
        tmp_path / "told.pickle",
    )
    compiled = pd.read_pickle(tmp_path / "told.pickle")
    for lib in (ks.triton_cache(), ks.load(compiled)):
        rows = lib.kernels[["arch", "lds_bytes", "workgroup_size"]].to_numpy().tolist()
        told = [[c.metadata.arch, c.metadata.shared, c.metadata.num_warps * c.metadata.warp_size] for c in compiled]
        assert sorted(rows) == sorted(told)
    assert ks.triton_cache().kernels["reported_occupancy"].notna().all()


def save_temps(folder, source, *flags):
    archs = ["--offload-arch=gfx942", "--offload-arch=gfx1100"]
    run("clang-22", *HIP, *archs, f"-I{SOURCES}", "--save-temps", *flags, "-c", source, cwd=folder)


@pytest.mark.llvm
@pytest.mark.parametrize("driver", ["--no-offload-new-driver", "--offload-new-driver"])
def test_save_temps_gives_one_row_for_one_build(driver, tmp_path):
    for source in ("basic.hip", "pressure.hip"):
        save_temps(tmp_path, SOURCES / source, driver)
    lib = ks.load(tmp_path)
    assert len(lib) == 16
    assert set(lib.code_objects["format"]) == {"linked"} and lib.code_objects["bundle"].nunique() == 2
    assert lib.kernels["reported_occupancy"].notna().all() == (driver == "--no-offload-new-driver")


@pytest.mark.llvm
def test_builds_that_differ_only_in_a_constant_do_not_merge(tmp_path):
    (tmp_path / "k.hip").write_text('#include "hip_shim.h"\n__global__ void fill(int *x) { *x = VALUE; }')
    save_temps(tmp_path, "k.hip", "-DVALUE=1", "-o", "first.o")
    save_temps(tmp_path, "k.hip", "-DVALUE=2", "-o", "second.o")
    assert len(ks.load(tmp_path, arch="gfx942")) == 2


def test_assembly_of_another_build_beside_an_object_stays(tmp_path):
    shutil.copytree(MATMUL.parent, tmp_path, dirs_exist_ok=True)
    text = tmp_path / "matmul.amdgcn"
    text.write_text(text.read_text().replace(".vgpr_count:     38", ".vgpr_count:     39"))
    assert sorted(ks.load(tmp_path).kernels["vgprs"]) == [38, 39]
