"""Other people's libraries, row by row against LLVM's own tools."""

import sys

import pandas as pd
import pytest

import kernscope as ks
from tests.support import ROOT, load_quietly
from tests.support.llvm import run
from tests.support.real import REAL_INPUTS, real_files

pytestmark = pytest.mark.real
KERNELS = {"rocrand": 560, "rocsparse": 88_137, "jax": 729, "cupy-v3": 3_492, "cupy": 20_304, "aiter": 2_501}


def in_order(table):
    table = table.astype({name: str if name in ("symbol", "arch", "kind") else "Int64" for name in table})
    return table.sort_values(list(table), ignore_index=True)


@pytest.mark.llvm
@pytest.mark.parametrize("name", KERNELS)
def test_every_kernel_and_argument_equals_llvms(name, tmp_path):
    files = real_files(name)
    if name == "jax":  # the reference takes only files that hold GPU code
        files = [path for path in files if b"CCOB" in path.read_bytes()]
    run(sys.executable, ROOT / "tools" / "llvm_reference.py", *files, "--out", tmp_path)
    kernels, args = (pd.read_csv(tmp_path / f"{table}.csv") for table in ("kernels", "args"))
    lib = load_quietly(files)
    assert len(lib) == KERNELS[name]
    pd.testing.assert_frame_equal(in_order(lib.kernels[list(kernels)]), in_order(kernels))
    own = lib.args.join(lib.kernels[["symbol", "arch"]], on="kernel")
    pd.testing.assert_frame_equal(in_order(own[list(args)]), in_order(args))
    assert lib.kernels["occupancy"].notna().sum() > 0.7 * len(lib)


@pytest.mark.parametrize("name", ["rocrand", "rocsparse", "jax", "cupy-v3", "cupy", "hsa-runtime"])
def test_compiled_libraries_have_no_problems_and_distinct_names(name):
    lib = ks.load(REAL_INPUTS / name)
    assert lib.problems.empty
    assert lib.kernels["name"].nunique() == lib.kernels["symbol"].nunique()


def test_long_template_names_come_out_short():
    kernels = ks.load(real_files("rocsparse") + real_files("cupy-v3")).kernels.drop_duplicates("symbol")
    long = kernels[kernels["signature"].str.len() > 1000]
    assert len(long) > 50
    assert long["name"].is_unique
    assert (long["name"].str.len() < long["signature"].str.len() / 5).all()
    assert long["name"].str.len().median() < 100


def test_all_29_objects_embedded_in_the_runtime():
    objects = ks.load(real_files("hsa-runtime")).code_objects
    assert objects["version"].value_counts().to_dict() == {4: 26, 1: 3}
    assert (objects["kernels"] == 10).all()
    assert objects.query("version == 1")["arch"].tolist() == ["gfx700", "gfx802", "gfx900"]


def test_a_wheel_gives_what_its_unpacked_folder_gives():
    columns = ["symbol", "arch", "vgprs", "lds_bytes", "workgroup_size"]
    folder, wheel = (load_quietly(REAL_INPUTS / place) for place in ("aiter", "downloads/aiter/*.whl"))
    assert folder.kernels["dynamic_lds_bytes"].notna().sum() == 112
    pd.testing.assert_frame_equal(in_order(folder.kernels[columns]), in_order(wheel.kernels[columns]))
